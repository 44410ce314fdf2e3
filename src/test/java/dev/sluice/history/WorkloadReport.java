package dev.sluice.history;

import dev.sluice.history.History.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What a workload met and what was found. */
public record WorkloadReport(
    TransferWorkload workload,
    History history,
    Map<String, Integer> faults,
    List<Anomaly> anomalies,
    Duration duration) {
  private static final int EXAMPLES = 3;

  /** Fails if there is an anomaly, or if a fault that the run needed never happened. */
  public void verify() {
    if (!anomalies.isEmpty() || faults.containsValue(0)) {
      throw new AssertionError(
          (anomalies.isEmpty() ? "A fault never happened.\n" : "Exactly once is broken.\n") + this);
    }
  }

  @Override
  public String toString() {
    var text = new StringJoiner("\n");
    text.add(
        "%s transfers in %s s, seed %s"
            .formatted(workload.transfers(), duration.toSeconds(), workload.seed()));
    for (Outcome outcome : Outcome.values()) {
      long count = history.writes().stream().filter(write -> write.outcome() == outcome).count();
      text.add(row(count, "writes " + outcome.name().toLowerCase(Locale.ROOT)));
    }
    text.add(row(history.polls().size(), "polls"));
    text.add(row(history.reads().size(), "reads"));
    text.add(row(history.finalLog().size(), "records in the end"));
    faults.forEach((fault, count) -> text.add(row(count, fault)));
    text.add(row(anomalies.size(), "anomalies"));
    anomalies.stream()
        .collect(Collectors.groupingBy(Anomaly::kind, TreeMap::new, Collectors.toList()))
        .forEach(
            (kind, found) -> {
              text.add(row(found.size(), kind + ", such as"));
              found.stream().limit(EXAMPLES).forEach(one -> text.add(row("", one.evidence())));
            });
    return text.toString();
  }

  private static String row(Object count, String what) {
    return "%8s  %s".formatted(count, what);
  }
}
