package dev.sluice.bench;

import org.jspecify.annotations.Nullable;

/** A ratio of two medians, with the bound that it must keep, if it has one. */
record PerformanceTarget(
    String title, Bar ours, Bar base, RatioBound bound, @Nullable Double must) {
  /** One side of a comparison. */
  record Bar(String label, double value, String unit) {
    Bar plus(double more) {
      return new Bar(label, value + more, unit);
    }

    String text() {
      return Measurement.format(value) + " " + unit;
    }
  }

  enum RatioBound {
    AT_LEAST,
    AT_MOST,
    UNDER
  }

  static PerformanceTarget atLeast(String title, Bar ours, Bar base, double must) {
    return new PerformanceTarget(title, ours, base, RatioBound.AT_LEAST, must);
  }

  static PerformanceTarget atMost(String title, Bar ours, Bar base, double must) {
    return new PerformanceTarget(title, ours, base, RatioBound.AT_MOST, must);
  }

  /** A ratio of rates that has no bound to keep. */
  static PerformanceTarget reported(String title, Bar ours, Bar base) {
    return new PerformanceTarget(title, ours, base, RatioBound.AT_LEAST, null);
  }

  static PerformanceTarget under(String title, Bar ours, double limit) {
    return new PerformanceTarget(
        title, ours, new Bar("Limit", limit, ours.unit()), RatioBound.UNDER, 1.0);
  }

  boolean isMeasured() {
    return !Double.isNaN(ratio());
  }

  double ratio() {
    return ours.value() / base.value();
  }

  String verdict() {
    if (must == null) {
      return "";
    }
    return keeps(must) ? "met" : "MISSED";
  }

  private boolean keeps(double limit) {
    return switch (bound) {
      case AT_LEAST -> ratio() >= limit;
      case AT_MOST -> ratio() <= limit;
      case UNDER -> ratio() < limit;
    };
  }
}
