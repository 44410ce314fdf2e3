package dev.sluice.embedded.consumer;

import dev.sluice.coordinator.Census;
import dev.sluice.coordinator.Coordinator;
import dev.sluice.coordinator.Host;
import dev.sluice.embedded.storage.Catalog;
import dev.sluice.embedded.storage.Storage;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Workers;
import java.util.UUID;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;

/** Starts the one coordinator of a data directory. */
public final class EmbeddedCoordinator {
  private EmbeddedCoordinator() {}

  /** Loads what is stored. Topics must not change meanwhile. */
  public static Coordinator load(
      Storage storage,
      Limits limits,
      LongSupplier clock,
      ScheduledExecutorService scheduler,
      Workers readers) {
    var host =
        new Host(
            new CatalogTopics(storage.catalog()),
            new JournalWrites(storage),
            new Census(limits, storage.memory()),
            () -> UUID.randomUUID().toString(),
            clock,
            scheduler,
            readers);
    var coordinator = new Coordinator(host, storage.store());
    storage
        .catalog()
        .listen(
            new Catalog.Listener() {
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
