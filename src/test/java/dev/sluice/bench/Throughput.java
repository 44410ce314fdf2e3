package dev.sluice.bench;

import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** How many things were done, and how long that took. */
record Throughput(long count, long nanos) {
  /** Repeats a step, at least once, until the times that it reports add up to {@code length}. */
  static Throughput repeatFor(Duration length, Supplier<Throughput> step) {
    long count = 0;
    long nanos = 0;
    do {
      Throughput work = step.get();
      count += work.count();
      nanos += work.nanos();
    } while (nanos < length.toNanos());
    return new Throughput(count, nanos);
  }

  static Throughput timed(LongSupplier counted) {
    long start = System.nanoTime();
    long count = counted.getAsLong();
    return new Throughput(count, System.nanoTime() - start);
  }

  double perSecond() {
    return count * 1e9 / nanos;
  }
}
