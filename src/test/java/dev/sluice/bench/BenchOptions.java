package dev.sluice.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line. */
@Command(
    name = ".ci/bench",
    sortOptions = false,
    description = "Measures Sluice beside Apache Kafka on this machine.")
final class BenchOptions {
  private static final Duration SMOKE_RUN = Duration.ofMillis(200);

  @Parameters(
      paramLabel = "SCENARIO",
      description = "What to measure. Default: every scenario but codec.")
  List<String> scenarios = new ArrayList<>();

  @Option(
      names = "--runs",
      paramLabel = "N",
      description = "Measured runs of each scenario. Default: 3.")
  int runs = 3;

  @Option(names = "--seconds", paramLabel = "S", description = "Length of a run. Default: 3.")
  double seconds = 3;

  @Option(
      names = "--warmups",
      paramLabel = "N",
      description =
          "The most runs of a scenario that come first and do not count. They end once the"
              + " server's compiler is quiet. A gateway to Kafka gets twice as many. Default: 12.")
  int warmups = 12;

  @Option(
      names = "--poll-records",
      paramLabel = "N",
      description = "Records in a poll of the consume scenario, on both sides. Default: 10000.")
  int pollRecords = 10_000;

  @Option(names = "--skip-kafka", description = "Measure only Sluice.")
  boolean skipKafka;

  @Option(
      names = "--profile",
      description = "Write a Flight Recorder file of Sluice for the last run of each scenario.")
  boolean profile;

  @Option(
      names = "--set",
      paramLabel = "NAME=VALUE",
      description = "A setting for Sluice. Repeatable.")
  List<String> settings = new ArrayList<>();

  @Option(
      names = "--jvm",
      paramLabel = "OPTION",
      description = "A JVM option for both servers, as in --jvm=-Xmn512m. Repeatable.")
  List<String> jvm = new ArrayList<>();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Where results and profiles go, and data while it runs. Default: target/bench.")
  Path out = Path.of("target", "bench");

  @Option(
      names = "--chart",
      paramLabel = "FILE",
      description = "Also write the chart here, such as docs/performance.svg.")
  @Nullable Path chart;

  @Option(
      names = "--smoke",
      description = "Run everything once, tiny and cold. The figures mean nothing.")
  boolean smoke;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this text.")
  boolean help;

  void check(List<String> knownScenarios) {
    for (String scenario : scenarios) {
      if (!knownScenarios.contains(scenario)) {
        throw new IllegalArgumentException(
            "There is no scenario '%s'. Choose from: %s."
                .formatted(scenario, String.join(", ", knownScenarios)));
      }
    }
    require(runs >= 1 && warmups >= 0, "--runs must be at least 1, and --warmups at least 0.");
    require(seconds >= 0.1 && seconds <= 3600, "--seconds must be from 0.1 to 3600.");
    require(pollRecords >= 1 && pollRecords <= 100_000, "--poll-records must be from 1 to 100000.");
    require(settings.stream().allMatch(each -> each.indexOf('=') > 0), "--set takes NAME=VALUE.");
    require(!Files.isRegularFile(out), "--out must name a folder.");
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }

  int runCount() {
    return size(runs, 1);
  }

  Duration runLength() {
    return smoke ? SMOKE_RUN : Duration.ofMillis((long) (seconds * 1000));
  }

  int warmupCount() {
    return size(warmups, 0);
  }

  /** Picks the size of a workload. */
  int size(int real, int inSmoke) {
    return smoke ? inSmoke : real;
  }

  /** What Sluice and Kafka both run with. */
  List<String> jvmOptions(String heap) {
    var all = new ArrayList<>(List.of("-Xms" + heap, "-Xmx" + heap));
    if (!smoke) {
      all.add("-XX:+AlwaysPreTouch"); // In a virtual machine, first touching a page is slow.
    }
    if (jvm.stream().noneMatch(option -> option.matches("-XX:\\+Use\\w+GC"))) {
      all.add("-XX:+UseG1GC");
    }
    if (smoke) {
      all.add("-XX:TieredStopAtLevel=1");
    }
    all.addAll(jvm);
    return all;
  }
}
