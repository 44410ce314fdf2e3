package dev.sluice.bench;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The figures so far, in the order of their first run, and the checks that failed. */
final class BenchResults {
  private final Map<String, Measurement> figures = new LinkedHashMap<>();
  private final List<String> failures = new ArrayList<>();

  void add(String name, String unit, double value) {
    figures
        .computeIfAbsent(name, key -> new Measurement(name, unit, new ArrayList<>()))
        .runs()
        .add(value);
  }

  void fail(String what) {
    failures.add(what);
  }

  boolean has(String name) {
    return figures.containsKey(name);
  }

  /** Not a number if the figure was not measured. */
  double median(String name) {
    return has(name) ? figures.get(name).median() : Double.NaN;
  }

  PerformanceTarget.Bar bar(String name, String label) {
    return new PerformanceTarget.Bar(
        label, median(name), has(name) ? figures.get(name).unit() : "");
  }

  List<Measurement> figures() {
    return List.copyOf(figures.values());
  }

  List<String> failures() {
    return List.copyOf(failures);
  }
}
