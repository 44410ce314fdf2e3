package dev.sluice.embedded.groups;

import dev.sluice.coordinator.Coordinator;
import dev.sluice.coordinator.CoordinatorContext;
import dev.sluice.coordinator.CoordinatorCounters;
import dev.sluice.coordinator.TopicCache;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.topics.TopicCatalog;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.Limits;
import dev.sluice.engine.concurrent.WorkerPool;
import java.util.List;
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
    TopicCatalog catalog = storage.catalog();
    var topics = new TopicCache<ReadableOpenTopic>();
    topics.update(
        catalog.sequence(), catalog.all().stream().map(ReadableOpenTopic::of).toList(), List.of());
    var host =
        new CoordinatorContext(
            topics,
            new JournalCoordinatorWriter(storage),
            new CoordinatorCounters(limits, storage.memory()),
            () -> UUID.randomUUID().toString(),
            clock,
            scheduler,
            readers);
    var coordinator = new Coordinator(host, storage.store());
    catalog.addListener(
        new TopicCatalog.CatalogListener() {
          @Override
          public long bytesToFollow(String name, int addedPartitions) {
            return coordinator.bytesToFollow(name, addedPartitions);
          }

          @Override
          public synchronized void topicChanged(String name) {
            long sequence = catalog.sequence();
            OpenTopic open = catalog.find(name);
            if (open == null) {
              topics.update(sequence, List.of(), List.of(name));
            } else {
              topics.put(sequence, ReadableOpenTopic.of(open));
            }
          }
        });
    return coordinator;
  }
}
