package dev.sluice.embedded.consumer;

import dev.sluice.embedded.storage.Storage;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Producers.CursorCommit;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;

/** The embedded engine's consumers and groups, from loading them at start until it closes. */
public final class Coordinator implements AutoCloseable {
  private final Registry registry;
  private final Consumers consumers;
  private final Groups groups;

  /**
   * Loads what is stored. Topics must not change meanwhile.
   *
   * @param clock milliseconds that never jump, as the time of day can
   * @param scheduler runs short tasks on time, and drops cancelled ones
   */
  public Coordinator(
      Storage storage, Limits limits, LongSupplier clock, ScheduledExecutorService scheduler) {
    registry = new Registry(storage, limits, clock, scheduler);
    registry.load();
    storage.catalog().listen(registry::topicsChanged);
    consumers = new EmbeddedConsumers(registry);
    groups = new EmbeddedGroups(registry);
  }

  public Consumers consumers() {
    return consumers;
  }

  public Groups groups() {
    return groups;
  }

  /**
   * Judges a transaction's cursor and queues its entry, both under the group's lock. After a
   * refusal, of the cursor or of the entry, nothing is committed.
   */
  public void transact(CursorCommit commit, TransactionEntry entry) {
    registry.withConsumer(
        commit.consumer(),
        (group, now) -> {
          registry.session(commit.consumer()).cell.transact(commit, entry, now);
          return true;
        });
  }

  /** Refuses waiting polls and all later requests. Consumers stay stored for the next start. */
  @Override
  public void close() {
    registry.close();
  }
}
