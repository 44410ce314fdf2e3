package dev.sluice.bench;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.profile.JavaFlightRecorderProfiler;
import org.openjdk.jmh.results.format.ResultFormatType;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/**
 * Runs every JMH benchmark on the classpath, for time and garbage per record. Those of classes that
 * are not public lie in the packages of those classes.
 */
final class Microbenchmarks {
  private Microbenchmarks() {}

  static void run(BenchOptions options) throws RunnerException {
    TimeValue iteration = TimeValue.milliseconds(options.runLength().toMillis() / 4 + 1);
    ChainedOptionsBuilder jmh =
        new OptionsBuilder()
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.NANOSECONDS)
            .forks(1)
            .jvmArgs(options.jvmOptions(options.build(), BenchHarness.HEAP).toArray(String[]::new))
            .warmupIterations(options.warmupCount())
            .warmupTime(iteration)
            .measurementIterations(options.runCount())
            .measurementTime(iteration)
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true)
            .resultFormat(ResultFormatType.JSON)
            .result(options.out.resolve("codec.json").toString());
    if (options.profile) {
      jmh.addProfiler(JavaFlightRecorderProfiler.class, "dir=" + options.out.resolve("codec"));
    }
    new Runner(jmh.build()).run();
  }
}
