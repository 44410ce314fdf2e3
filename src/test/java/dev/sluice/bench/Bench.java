package dev.sluice.bench;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.openjdk.jmh.runner.RunnerException;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

/** Measures each chosen row on Sluice and on Kafka, and reports how they compare. */
public final class Bench {
  /**
   * Rows that share the warm server come before those that start their own. The first has by far
   * the most requests, and so has the code compiled that all of them run. Those that fill the disk
   * or the heap come after every comparison with Kafka, since the machine is slower after them.
   */
  private static final List<Row> ROWS =
      List.of(
          new SmallRow(),
          new ProduceRow(),
          new SequencesRow(),
          new RestV2Row(),
          new WideRow(),
          new ConsumeRow(),
          new LatencyRow(),
          new FailoverRow(),
          new WaitingRow(),
          new RebalanceRow(),
          new KafkaEngineRow(),
          new KeysRow(),
          new MemoryRow(),
          new ShutdownRow(),
          new ScaleRow(),
          new FloodRow());

  private static final String CODEC = "codec";

  private final Options options;
  private final Results results = new Results();

  private Bench(Options options) {
    this.options = options;
  }

  public static void main(String[] args) throws IOException, RunnerException {
    var logging = (LoggerContext) LoggerFactory.getILoggerFactory();
    logging.getLogger("ROOT").setLevel(Level.ERROR);
    // Waiting for a new topic is logged as an error. A real one is thrown as well.
    logging.getLogger("org.apache.kafka.clients.admin").setLevel(Level.OFF);
    var options = new Options();
    var commandLine = new CommandLine(options);
    List<String> names = Stream.concat(ROWS.stream().map(Row::name), Stream.of(CODEC)).toList();
    commandLine.getCommandSpec().usageMessage().footer("%nRows: " + String.join(", ", names));
    try {
      commandLine.parseArgs(args);
      options.check(names);
    } catch (CommandLine.ParameterException | IllegalArgumentException e) {
      System.err.println(e.getMessage() + "\nSee .ci/bench --help.");
      System.exit(2);
    }
    if (commandLine.isUsageHelpRequested()) {
      commandLine.usage(System.out);
      return;
    }
    System.exit(new Bench(options).run() ? 0 : 1);
  }

  private boolean run() throws IOException, RunnerException {
    Files.createDirectories(options.out);
    List<Row> rows =
        ROWS.stream()
            .filter(row -> options.rows.isEmpty() || options.rows.contains(row.name()))
            .toList();
    if (!rows.isEmpty()) {
      try (var rig = new Rig(options, results)) {
        for (Row row : rows) {
          rig.attempt(row.name(), () -> row.measure(rig));
          if (!options.skipKafka) {
            rig.attempt(row.name() + " on Kafka", () -> row.measureKafka(rig));
          }
        }
      }
      List<Target> targets = rows.stream().flatMap(row -> row.targets(results).stream()).toList();
      if (!options.skipKafka && results.failures().isEmpty()) {
        targets.stream()
            .filter(target -> !target.isMeasured())
            .forEach(target -> results.fail(target.title() + ": a figure is missing"));
      }
      new Report(options, results, targets.stream().filter(Target::isMeasured).toList()).publish();
    }
    if (options.rows.contains(CODEC) || (options.smoke && options.rows.isEmpty())) {
      Microbenchmarks.run(options);
    }
    return results.failures().isEmpty();
  }
}
