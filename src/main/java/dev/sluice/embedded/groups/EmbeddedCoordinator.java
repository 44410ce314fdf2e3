package dev.sluice.embedded.groups;

import dev.sluice.coordinator.Coordinator;
import dev.sluice.coordinator.CoordinatorContext;
import dev.sluice.coordinator.CoordinatorCounters;
import dev.sluice.embedded.topics.TopicCatalog;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.Limits;
import dev.sluice.engine.concurrent.WorkerPool;
import java.util.UUID;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;

/** Starts the one coordinator of a data directory. */
public final class EmbeddedCoordinator {
  private EmbeddedCoordinator() {}

  /** Loads what is stored. Topics must not change meanwhile. */
  public static Coordinator load(
      JournaledStorage storage,
      Limits limits,
      LongSupplier clock,
      ScheduledExecutorService scheduler,
      WorkerPool readers) {
    var host =
        new CoordinatorContext(
            new EmbeddedTopicSource(storage.catalog()),
            new JournalCoordinatorWriter(storage),
            new CoordinatorCounters(limits, storage.memory()),
            () -> UUID.randomUUID().toString(),
            clock,
            scheduler,
            readers);
    var coordinator = new Coordinator(host, storage.store());
    storage
        .catalog()
        .addListener(
            new TopicCatalog.CatalogListener() {
              @Override
              public long bytesToFollow(String name, int addedPartitions) {
                return coordinator.bytesToFollow(name, addedPartitions);
              }

              @Override
              public void topicChanged(String name) {
                coordinator.topicChanged(name);
              }
            });
    return coordinator;
  }
}
