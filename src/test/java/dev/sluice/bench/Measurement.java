package dev.sluice.bench;

import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** One quantity, with its value in each run. */
record Measurement(String name, String unit, List<Double> runs) {
  double median() {
    List<Double> sorted = runs.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  double min() {
    return Collections.min(runs);
  }

  double max() {
    return Collections.max(runs);
  }

  static String format(double value) {
    boolean whole = value >= 100 || value == Math.rint(value);
    return whole
        ? String.format(Locale.ROOT, "%,.0f", value)
        : String.format(Locale.ROOT, "%.2f", value);
  }
}
