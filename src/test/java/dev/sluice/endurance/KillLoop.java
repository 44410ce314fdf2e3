package dev.sluice.endurance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.embedded.tools.DirectoryVerifier;
import dev.sluice.history.History.Entry;
import dev.sluice.history.History.Partition;
import dev.sluice.history.HistoryChecker;
import dev.sluice.history.TransactionVisibility;
import dev.sluice.testkit.process.ServerProcess;
import dev.sluice.testkit.storage.RecordedReport;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.Consumer;
import org.springframework.util.FileSystemUtils;

/**
 * Kills the jar with -9, round after round, under producers and consumers. Segments and checkpoints
 * are small, so that kills land in them too, and now and then one lands in start-up.
 */
public final class KillLoop {
  private static final int MAX_WRITES_IN_ROUND = 400;
  private static final int STARTS_PER_KILLED_START = 5;

  private final ServerProcess server;
  private final Random random;

  private KillLoop(ServerProcess server, long seed) {
    this.server = server;
    this.random = new Random(seed);
  }

  /** Takes the number of rounds. The data directory is kept if a check fails. */
  public static void main(String[] args) throws Exception {
    Path folder = Files.createTempDirectory(Path.of("target"), "kill-");
    long seed = System.nanoTime();
    System.out.printf("Seed %s, in %s%n", seed, folder);
    run(folder, Integer.parseInt(args[0]), seed, System.out::println);
    FileSystemUtils.deleteRecursively(folder);
  }

  static void run(Path folder, int rounds, long seed, Consumer<String> out) throws Exception {
    try (var server = new ServerProcess(folder)) {
      server
          .settings("sluice.storage.checkpoint-size=64KB", "sluice.storage.cleanup-interval=200ms")
          .start();
      new KillLoop(server, seed).run(folder.resolve("data"), rounds, out);
    }
  }

  private void run(Path data, int rounds, Consumer<String> out) throws Exception {
    var traffic = new KillLoopClients(server.client());
    Duration lastStart = Duration.ZERO;
    for (int round = 1; round <= rounds; round++) {
      traffic.runUntil(1 + random.nextInt(MAX_WRITES_IN_ROUND), random, server::kill);
      if (round % STARTS_PER_KILLED_START == 2) {
        // Recovery is in the later half of a start.
        server.killWhileStarting(lastStart.multipliedBy(50 + random.nextInt(50)).dividedBy(100));
      }
      var findings = new RecordedReport();
      assertThat(DirectoryVerifier.run(data, findings))
          .as("verify, which said: %s", findings)
          .isTrue();
      Instant before = Instant.now();
      server.start();
      lastStart = Duration.between(before, Instant.now());
      traffic.checkCommits();
      out.accept("Round %s of %s: %s".formatted(round, rounds, traffic));
    }
    List<Entry> log = traffic.readAll();
    assertThat(HistoryChecker.check(traffic.history(log), TransactionVisibility.TOGETHER))
        .isEmpty();
    checkOrder(log);
    out.accept(
        "%s records: none was lost, doubled or reordered, no request was torn, and every commit was kept."
            .formatted(log.size()));
  }

  /** In each partition, offsets have no gap, and a producer's records are in the order sent. */
  private static void checkOrder(List<Entry> log) {
    var counts = new HashMap<Partition, Long>();
    var latest = new HashMap<String, String>();
    for (Entry entry : log) {
      assertThat(entry.offset())
          .as("the offset of %s", entry)
          .isEqualTo(counts.merge(entry.partition(), 1L, Long::sum) - 1);
      String previous =
          latest.put(
              entry.partition() + " " + KillLoopClients.producerOf(entry.value()), entry.value());
      assertThat(entry.value())
          .as("what follows %s", previous)
          .isGreaterThan(Objects.requireNonNullElse(previous, ""));
    }
  }
}
