package dev.sluice.embedded;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.coordinator.Coordinator;
import dev.sluice.embedded.cleaner.LogCleaner;
import dev.sluice.embedded.directory.DataDirectoryException;
import dev.sluice.embedded.groups.EmbeddedCoordinator;
import dev.sluice.embedded.platform.EmbeddedOptions;
import dev.sluice.embedded.producers.EmbeddedProducers;
import dev.sluice.embedded.read.EmbeddedReads;
import dev.sluice.embedded.tools.BackupWriter;
import dev.sluice.embedded.topics.EmbeddedTopics;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.Backups;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Definitions;
import dev.sluice.engine.Engine;
import dev.sluice.engine.EngineStats;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Topics;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The engine that stores everything in one local directory, with no broker. */
public final class EmbeddedEngine implements Engine {
  private final EmbeddedThreads threads;
  private final JournaledStorage storage;
  private final LogCleaner cleaner;
  private final BackupWriter backups;
  private final Topics topics;
  private final Reads reads;
  private final Definitions definitions;
  private final Coordinator coordinator;
  private final EmbeddedProducers producers;
  private final EngineStats stats;

  private EmbeddedEngine(
      EmbeddedThreads threads, JournaledStorage storage, EmbeddedOptions options) {
    this.threads = threads;
    this.storage = storage;
    this.cleaner = new LogCleaner(storage);
    this.backups = new BackupWriter(storage, cleaner, options.minFreeBytes());
    this.topics =
        new EmbeddedTopics(
            storage.catalog(),
            storage.admin(),
            storage::logEndOffset,
            threads.readers,
            threads.admin);
    this.reads = new EmbeddedReads(storage.catalog(), threads.timers(), threads.readers);
    this.definitions = new EmbeddedDefinitions(storage, threads.admin);
    this.coordinator =
        EmbeddedCoordinator.load(
            storage,
            options.limits(),
            () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime()),
            threads.timers(),
            threads.readers);
    this.producers =
        new EmbeddedProducers(
            storage, coordinator, options.limits(), InstantSource.system(), threads.readers);
    this.stats = new EmbeddedVitals(storage, coordinator, options);
    threads.start(storage, cleaner, producers, options);
  }

  /** Opens and recovers the data directory, or throws {@link DataDirectoryException}. */
  public static EmbeddedEngine open(EmbeddedOptions options) {
    var threads = new EmbeddedThreads(options.limits().engineTimeout());
    JournaledStorage storage = null;
    try {
      storage = JournaledStorage.open(threads.platform(), options);
      return new EmbeddedEngine(threads, storage, options);
    } catch (RuntimeException e) {
      if (storage != null) {
        storage.close();
      }
      threads.stopAll();
      throw e;
    }
  }

  @Override
  public Topics topics() {
    return topics;
  }

  @Override
  public Producers producers() {
    return producers;
  }

  @Override
  public Reads reads() {
    return reads;
  }

  @Override
  public Consumers consumers() {
    return coordinator.consumers();
  }

  @Override
  public Groups groups() {
    return coordinator.groups();
  }

  @Override
  public Definitions definitions() {
    return definitions;
  }

  @Override
  public Backups backups(Path directory) {
    return name ->
        CompletableFuture.supplyAsync(() -> backups.write(directory, name), threads.backup());
  }

  @Override
  public CompletableFuture<ClusterInfo> cluster() {
    return completedFuture(
        new ClusterInfo(
            "embedded",
            storage.clusterId(),
            List.of(new BrokerInfo(EmbeddedTopics.BROKER_ID, null, null))));
  }

  @Override
  public Health health() {
    return storage.health();
  }

  @Override
  public EngineStats stats() {
    return stats;
  }

  @Override
  public void close() {
    coordinator.close();
    storage.stopRetrying();
    cleaner.stop();
    backups.stop();
    threads.stopTimers();
    storage.close();
    threads.stopAll();
  }
}
