package dev.sluice.bench;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Prints the results, and writes them as JSON and as a chart. */
record BenchReport(BenchOptions options, BenchResults results, List<PerformanceTarget> targets) {
  void publish() throws IOException {
    System.out.printf("%n%s%n", setup());
    printFigures();
    if (!targets.isEmpty()) {
      printTargets();
    }
    if (options.smoke) {
      System.out.println("\nThis was a smoke run, so its figures and verdicts mean nothing.");
    }
    Path json = options.out.resolve("results.json");
    Files.writeString(json, json().toPrettyString() + "\n");
    String chart = SvgBarChart.of(targets, setup());
    Files.writeString(options.out.resolve("chart.svg"), chart);
    if (options.chart != null) {
      Files.createDirectories(options.chart.toAbsolutePath().getParent());
      Files.writeString(options.chart, chart);
    }
    System.out.printf("%nWrote %s and chart.svg beside it.%n", json);
    results.failures().forEach(failure -> System.out.println("FAILED " + failure));
    if (results.failures().isEmpty()) {
      System.out.println(
          "Every check passed: as many records were read back as were acknowledged.");
    }
  }

  private String setup() {
    long memory =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    return "%s cores, %s GiB, %s %s, Java %s, %s"
        .formatted(
            Runtime.getRuntime().availableProcessors(),
            Math.round((double) memory / (1 << 30)),
            System.getProperty("os.name"),
            System.getProperty("os.arch"),
            System.getProperty("java.version"),
            String.join(" ", options.jvmOptions(options.build(), BenchHarness.HEAP)));
  }

  private void printFigures() {
    System.out.printf("%n%-42s %11s %-11s %s%n", "Figure", "Median", "", "Lowest to highest run");
    for (Measurement figure : results.figures()) {
      System.out.printf(
          "%-42s %11s %-11s %s to %s%n",
          figure.name(),
          Measurement.format(figure.median()),
          figure.unit(),
          Measurement.format(figure.min()),
          Measurement.format(figure.max()));
    }
  }

  private void printTargets() {
    System.out.printf("%n%-38s %-18s %6s  %s%n", "Target", "Against", "Ratio", "Must be");
    for (PerformanceTarget target : targets) {
      System.out.printf(
          "%-38s %-18s %6.2f  %-14s %s%n",
          target.title(),
          target.bound() == PerformanceTarget.RatioBound.UNDER
              ? target.base().text()
              : target.base().label(),
          target.ratio(),
          target.must() == null ? "" : words(target.bound()) + " " + target.must(),
          target.verdict());
    }
  }

  private ObjectNode json() {
    ObjectNode json = JsonMapper.shared().createObjectNode();
    json.put("time", Instant.now().toString()).put("setup", setup()).put("smoke", options.smoke);
    json.put("runMs", options.runLength().toMillis()).put("warmups", options.warmupCount());
    json.put("profiled", options.profile).put("pollRecords", options.pollRecords);
    options.settings.forEach(json.putArray("settings")::add);
    ArrayNode figures = json.putArray("figures");
    for (Measurement figure : results.figures()) {
      ObjectNode entry = figures.addObject().put("name", figure.name()).put("unit", figure.unit());
      figure.runs().forEach(entry.put("median", figure.median()).putArray("runs")::add);
    }
    ArrayNode entries = json.putArray("targets");
    for (PerformanceTarget target : targets) {
      entries
          .addObject()
          .put("title", target.title())
          .put("unit", target.ours().unit())
          .put("value", target.ours().value())
          .put("against", target.base().label())
          .put("base", target.base().value())
          .put("ratio", target.ratio())
          .put("bound", words(target.bound()))
          .put("must", target.must())
          .put("verdict", target.verdict());
    }
    results.failures().forEach(json.putArray("failures")::add);
    return json;
  }

  private static String words(PerformanceTarget.RatioBound bound) {
    return bound.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
