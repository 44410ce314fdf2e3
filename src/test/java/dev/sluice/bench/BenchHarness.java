package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.BrokerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/**
 * Starts the servers that scenarios need, and runs their workloads. The shared server and the
 * broker stay up side by side, so that both are warm and can be measured in turn. Asking for a
 * fresh server ends all others and deletes their data. Closing the harness, or Ctrl-C, leaves no
 * process and no data behind.
 */
final class BenchHarness implements AutoCloseable {
  static final String HEAP = "1g";

  private static final Duration SCENARIO_TIMEOUT = Duration.ofMinutes(15);

  /** Clients need warming too. */
  private static final int MIN_WARMUPS = 2;

  /** A server is warm once it compiles for less than this part of a run. */
  private static final int QUIET_DIVISOR = 6;

  /** A gateway has Kafka's clients to compile as well, while its broker competes for the cores. */
  private static final int GATEWAY_WARMUP_FACTOR = 2;

  private final BenchOptions options;
  private final BenchResults results;
  private final Path folder;
  private final List<BenchServer> others = new ArrayList<>();
  private @Nullable BenchServer sluice;
  private @Nullable KafkaBaseline kafka;
  private boolean sluiceIsShared;
  private volatile boolean closed;

  BenchHarness(BenchOptions options, BenchResults results) throws IOException {
    this.options = options;
    this.results = results;
    // The system's temporary folder may be in memory, where an fsync costs nothing.
    this.folder = Files.createTempDirectory(options.out.toAbsolutePath(), "data-");
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  BenchOptions options() {
    return options;
  }

  /** A folder on the disk that the servers write to. */
  Path folder() {
    return folder;
  }

  /** The server that scenarios share, and so keep warm. */
  BenchServer sluice() {
    if (sluice == null || !sluiceIsShared) {
      freshSluice(HEAP);
      sluiceIsShared = true;
    }
    return sluice;
  }

  /** A server with no history. */
  BenchServer freshSluice(String heap) {
    stopServers();
    sluiceIsShared = false;
    sluice = BenchServer.start(folder, options, heap);
    return sluice;
  }

  KafkaBaseline kafka() {
    if (kafka == null) {
      kafka =
          new KafkaBaseline(
              BrokerProcess.single(folder.resolve("broker"))
                  .settings("log.segment.delete.delay.ms=0", "log.initial.task.delay.ms=0")
                  .jvmOptions(options.jvmOptions(HEAP).toArray(String[]::new))
                  .start(),
              folder,
              options);
    }
    return kafka;
  }

  /** Starts a server with the Kafka engine, which runs beside the broker until that ends. */
  BenchServer gateway(int port, List<String> settings) {
    var all = new ArrayList<>(settings);
    all.add("sluice.engine=kafka");
    all.add("sluice.kafka.bootstrap-servers=" + kafka().address());
    return startServer("gateway-" + port, port, all);
  }

  /** Starts a server beside those that run. It ends with them. */
  BenchServer startServer(String name, int port, List<String> settings) {
    BenchServer server = BenchServer.start(folder.resolve(name), options, HEAP, port, settings);
    others.add(server);
    return server;
  }

  /** Repeats a workload until the server has compiled it, and then for each measured run. */
  void warmAndRepeat(Consumer<BenchRun> workload) {
    warm(workload);
    repeat(workload);
  }

  /** Warms two workloads of Sluice together, and measures them in turn. */
  void compare(Consumer<BenchRun> base, Consumer<BenchRun> other) {
    warm(base.andThen(other));
    repeatInTurn(base, other);
  }

  /** Warms Sluice before the broker starts, then warms Kafka, and measures them in turn. */
  void compareWithKafka(Consumer<BenchRun> ours, Supplier<KafkaWorkload> theirs) {
    if (options.skipKafka) {
      warmAndRepeat(ours);
      return;
    }
    warm(ours);
    try (KafkaWorkload peer = theirs.get()) {
      warm(peer.workload());
      repeatInTurn(ours, peer.workload());
    }
  }

  /**
   * Measures each workload twice in a run, in the order A, B, B, A. Neither then gains from a
   * machine whose speed drifts, or from always coming first.
   */
  private void repeatInTurn(Consumer<BenchRun> a, Consumer<BenchRun> b) {
    repeat(a.andThen(b).andThen(b).andThen(a));
  }

  private void warm(Consumer<BenchRun> workload) {
    Duration quiet = options.runLength().dividedBy(QUIET_DIVISOR);
    int most =
        options.warmupCount() * (kafka != null && !others.isEmpty() ? GATEWAY_WARMUP_FACTOR : 1);
    for (int i = 1; i <= most; i++) {
      Duration before = compiling();
      workload.accept(new BenchRun(options.runLength(), /* isWarmup= */ true, new BenchResults()));
      if (i >= MIN_WARMUPS && compiling().minus(before).compareTo(quiet) < 0) {
        break;
      }
    }
  }

  void repeat(Consumer<BenchRun> workload) {
    for (int i = 0; i < options.runCount(); i++) {
      workload.accept(measuredRun());
    }
  }

  /** A run whose figures count. */
  BenchRun measuredRun() {
    return new BenchRun(options.runLength(), /* isWarmup= */ false, results);
  }

  /** Runs one side of a scenario. If it fails or hangs, the next scenario gets a new server. */
  void attempt(String name, Runnable side) {
    Duration planned =
        options.runLength().multipliedBy((long) options.runCount() + options.warmupCount());
    var task = new FutureTask<>(side, true);
    long start = System.nanoTime();
    CpuSteal steal = CpuSteal.now();
    int figures = results.figures().size();
    new Thread(task, name).start();
    try {
      task.get(SCENARIO_TIMEOUT.plus(planned.multipliedBy(5)).toSeconds(), TimeUnit.SECONDS);
      if (results.figures().size() > figures) {
        System.out.printf(
            "%s took %s s%s%n",
            name, Duration.ofNanos(System.nanoTime() - start).toSeconds(), steal.since());
      }
    } catch (ExecutionException | TimeoutException | InterruptedException e) {
      task.cancel(true);
      fail(name, e instanceof ExecutionException ? e.getCause() : e);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    // This also finds a server that is still starting.
    List<ProcessHandle> children = ProcessHandle.current().children().toList();
    children.forEach(ProcessHandle::destroyForcibly);
    children.forEach(child -> child.onExit().join());
    FileSystemUtils.deleteRecursively(folder.toFile());
  }

  private Duration compiling() {
    return Stream.concat(
            Stream.ofNullable(kafka).map(KafkaBaseline::jvm), servers().map(BenchServer::jvm))
        .map(JvmProbe::compiling)
        .reduce(Duration.ZERO, Duration::plus);
  }

  private Stream<BenchServer> servers() {
    return Stream.concat(Stream.ofNullable(sluice), others.stream());
  }

  private void fail(String name, Throwable cause) {
    if (!closed) {
      results.fail(name + ": " + cause);
      cause.printStackTrace(System.out);
      servers()
          .flatMap(server -> server.output().lines().limit(60))
          .forEach(line -> System.out.println("sluice> " + line));
      stopServers();
    }
  }

  /** Ends every Sluice, and leaves the broker running. */
  synchronized void stopSluices() {
    if (closed) {
      throw new IllegalStateException("The benchmark was stopped");
    }
    servers().forEach(BenchServer::close);
    sluice = null;
    others.clear();
  }

  synchronized void stopServers() {
    stopSluices();
    if (kafka != null) {
      kafka.close();
      kafka = null;
    }
    FileSystemUtils.deleteRecursively(folder.toFile());
    assertThat(folder.toFile().mkdir()).as("%s is made anew", folder).isTrue();
  }
}
