package dev.sluice.embedded.producer;

import dev.sluice.embedded.storage.Storage;
import dev.sluice.engine.Producers.View;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.Sequences;
import dev.sluice.engine.SluiceException;
import dev.sluice.store.Counter;
import dev.sluice.store.Edits;
import dev.sluice.store.ProducerRow;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The producers that exist, within their limit. The monitor orders opening and removing; a write
 * does not take it.
 *
 * <p>A deleted name leaves no row behind. Instead every new name starts above the highest epoch
 * that any deleted one had, so no name sees an epoch twice.
 */
final class Roster {
  private final Storage storage;
  private final int limit;
  private final InstantSource clock;
  private final Map<String, Producer> producers = new ConcurrentHashMap<>();

  private long firstEpoch;
  private volatile CompletableFuture<Void> lastRemoval = CompletableFuture.completedFuture(null);

  /** Brings back what was stored, even if it exceeds a limit that has been lowered since. */
  Roster(Storage storage, int limit, InstantSource clock) {
    this.storage = storage;
    this.limit = limit;
    this.clock = clock;
    firstEpoch = Counter.FIRST_EPOCH.get(storage.store());
    ProducerRow.forEach(storage.store(), row -> producers.put(row.id(), new Producer(row)));
  }

  /** Takes a step under a producer's lock. */
  <T> CompletableFuture<T> with(String id, Function<Producer, CompletableFuture<T>> step) {
    Producer producer = producers.get(id);
    if (producer != null) {
      synchronized (producer) {
        if (!producer.isGone(clock.millis())) {
          return step.apply(producer);
        }
      }
    }
    return Producer.refuseAfter(lastRemoval, () -> Sequences.producerNotFound(id));
  }

  synchronized CompletableFuture<View> open(@Nullable String name) {
    if (name != null && producers.containsKey(name)) {
      return with(name, producer -> save(producer, producer.row().sequences().reopened()));
    }
    if (producers.size() >= limit) {
      expire();
    }
    if (producers.size() >= limit) {
      throw Refusals.limitExceeded("producers", limit, "producers");
    }
    String id = name == null ? Sequences.unnamedId() : name;
    Sequences start = Sequences.start(name == null ? 0 : firstEpoch);
    var producer = new Producer(new ProducerRow(id, start, clock.millis()));
    CompletableFuture<View> opened = save(producer, start);
    producers.put(id, producer);
    return opened;
  }

  synchronized CompletableFuture<Void> delete(String id) {
    return with(
        id,
        producer -> {
          remove(producer);
          return lastRemoval;
        });
  }

  /** Removes the producers that have expired, or throws the reason why nothing can be written. */
  synchronized void expire() {
    long now = clock.millis();
    for (Producer producer : producers.values()) {
      synchronized (producer) {
        if (producer.isGone(now)) {
          remove(producer);
        }
      }
    }
  }

  private CompletableFuture<View> save(Producer producer, Sequences sequences) {
    var row = new ProducerRow(producer.row().id(), sequences, clock.millis());
    producer.opened(row, submit(row.put(new Edits())));
    return producer.view();
  }

  private void remove(Producer producer) {
    ProducerRow row = producer.row();
    long floor =
        Sequences.isNamed(row.id())
            ? Math.max(firstEpoch, row.sequences().epoch() + 1)
            : firstEpoch;
    lastRemoval = submit(Counter.FIRST_EPOCH.put(row.delete(new Edits()), floor));
    firstEpoch = floor;
    producer.removed();
    producers.remove(row.id());
  }

  /** Throws if the edits are refused, so that memory stays as it is. */
  private CompletableFuture<Void> submit(Edits edits) {
    CompletableFuture<Void> write = storage.submit(edits);
    if (write.isCompletedExceptionally()) {
      SluiceException.await(write);
    }
    return write;
  }
}
