package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.kafka.BrokerProcess;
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
 * What a row works with. The shared server and the broker stay up side by side, so that both are
 * warm and can be measured in turn. Asking for a fresh server ends all others and deletes their
 * data. Closing the rig, or Ctrl-C, leaves no process and no data behind.
 */
final class Rig implements AutoCloseable {
  static final String HEAP = "1g";

  private static final Duration ROW_PATIENCE = Duration.ofMinutes(15);

  /** Clients need warming too. */
  private static final int MIN_WARMUPS = 2;

  /** A server is warm once it compiles for less than this part of a run. */
  private static final int QUIET_DIVISOR = 6;

  /** A gateway has Kafka's clients to compile as well, while its broker competes for the cores. */
  private static final int GATEWAY_PATIENCE = 2;

  private final Options options;
  private final Results results;
  private final Path folder;
  private final List<SluiceServer> others = new ArrayList<>();
  private @Nullable SluiceServer sluice;
  private @Nullable KafkaPeer kafka;
  private boolean sluiceIsShared;
  private volatile boolean closed;

  Rig(Options options, Results results) throws IOException {
    this.options = options;
    this.results = results;
    // The system's temporary folder may be in memory, where an fsync costs nothing.
    this.folder = Files.createTempDirectory(options.out.toAbsolutePath(), "data-");
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  Options options() {
    return options;
  }

  Results results() {
    return results;
  }

  /** A folder on the disk that the servers write to. */
  Path folder() {
    return folder;
  }

  /** The server that rows share, and so keep warm. */
  SluiceServer sluice() {
    if (sluice == null || !sluiceIsShared) {
      freshSluice(HEAP);
      sluiceIsShared = true;
    }
    return sluice;
  }

  /** A server with no history. */
  SluiceServer freshSluice(String heap) {
    stopServers();
    sluiceIsShared = false;
    sluice = SluiceServer.start(folder, options, heap);
    return sluice;
  }

  KafkaPeer kafka() {
    if (kafka == null) {
      kafka =
          new KafkaPeer(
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
  SluiceServer gateway(int port, List<String> settings) {
    var all = new ArrayList<>(settings);
    all.add("sluice.engine=kafka");
    all.add("sluice.kafka.bootstrap-servers=" + kafka().address());
    return another("gateway-" + port, port, all);
  }

  /** Starts a server beside those that run. It ends with them. */
  SluiceServer another(String name, int port, List<String> settings) {
    SluiceServer server = SluiceServer.start(folder.resolve(name), options, HEAP, port, settings);
    others.add(server);
    return server;
  }

  /** Repeats a workload until the server has compiled it, and then for each measured run. */
  void warmAndRepeat(Consumer<Run> workload) {
    warm(workload);
    repeat(workload);
  }

  /**
   * Warms each side, and measures each twice in a run: Sluice, Kafka, Kafka, Sluice. Neither then
   * gains from a machine whose speed drifts, or from always coming first.
   */
  void inTurn(Consumer<Run> ours, Supplier<Peer> theirs) {
    if (options.skipKafka) {
      warmAndRepeat(ours);
      return;
    }
    warm(ours);
    try (Peer peer = theirs.get()) {
      warm(peer.workload());
      repeat(ours.andThen(peer.workload()).andThen(peer.workload()).andThen(ours));
    }
  }

  private void warm(Consumer<Run> workload) {
    Duration quiet = options.runLength().dividedBy(QUIET_DIVISOR);
    int most = options.warmupCount() * (kafka != null && !others.isEmpty() ? GATEWAY_PATIENCE : 1);
    for (int i = 1; i <= most; i++) {
      Duration before = compiling();
      workload.accept(new Run(options.runLength(), /* isWarmup= */ true, new Results()));
      if (i >= MIN_WARMUPS && compiling().minus(before).compareTo(quiet) < 0) {
        break;
      }
    }
  }

  void repeat(Consumer<Run> workload) {
    for (int i = 0; i < options.runCount(); i++) {
      workload.accept(new Run(options.runLength(), /* isWarmup= */ false, results));
    }
  }

  /** Runs one side of a row. If it fails or hangs, the next row gets a new server. */
  void attempt(String name, Runnable side) {
    Duration planned =
        options.runLength().multipliedBy((long) options.runCount() + options.warmupCount());
    var task = new FutureTask<>(side, true);
    long start = System.nanoTime();
    Steal steal = Steal.now();
    int figures = results.figures().size();
    new Thread(task, name).start();
    try {
      task.get(ROW_PATIENCE.plus(planned.multipliedBy(5)).toSeconds(), TimeUnit.SECONDS);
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
            Stream.ofNullable(kafka).map(KafkaPeer::jvm), servers().map(SluiceServer::jvm))
        .map(Jvm::compiling)
        .reduce(Duration.ZERO, Duration::plus);
  }

  private Stream<SluiceServer> servers() {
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
    servers().forEach(SluiceServer::close);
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
