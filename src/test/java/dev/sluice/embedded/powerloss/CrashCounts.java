package dev.sluice.embedded.powerloss;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Counts crashes, and what else happened, under headings. */
final class CrashCounts {
  private final Map<String, Map<String, Integer>> counts = new TreeMap<>();
  private int crashes;

  void crash(String kind, String place, String store) {
    crashes++;
    count("crashes by kind", kind);
    count("crashes by place", place);
    count("crashes by store", store);
  }

  void event(String name) {
    count("other events", name);
  }

  int crashes() {
    return crashes;
  }

  /** The name of everything that has happened at least once. */
  List<String> names() {
    return counts.values().stream().flatMap(named -> named.keySet().stream()).toList();
  }

  private void count(String heading, String name) {
    counts
        .computeIfAbsent(heading, h -> new TreeMap<>())
        .merge(name.toLowerCase(Locale.ROOT).replace('_', ' '), 1, Integer::sum);
  }

  @Override
  public String toString() {
    var text = new StringBuilder();
    counts.forEach(
        (heading, named) -> {
          text.append(heading).append('\n');
          named.forEach((name, count) -> text.append("%9d  %s\n".formatted(count, name)));
        });
    return text.toString();
  }
}
