package dev.sluice.embedded.producers;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.metadata.FirstEpochRow;
import dev.sluice.embedded.metadata.ProducerRow;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.ProducerSequence;
import dev.sluice.engine.Producers.ProducerInfo;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.memory.StateMemory;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The producers that exist, within their limit. Opening and removing a producer take this object's
 * lock; a write takes only that producer's.
 *
 * <p>A deleted name leaves only a {@link FirstEpochRow}, which it shares with other names.
 */
final class EmbeddedProducerRegistry {
  /** The heap that a producer takes beside its id, with a full window of fingerprints. */
  private static final int PRODUCER_BYTES = 520;

  private final JournaledStorage storage;
  private final int limit;
  private final InstantSource clock;
  private final Map<String, EmbeddedProducerState> producers = new ConcurrentHashMap<>();
  private final Map<Integer, Long> firstEpochs = new HashMap<>();

  private volatile CompletableFuture<Void> lastRemoval = CompletableFuture.completedFuture(null);

  /** Loads what was stored, even if it exceeds a limit that has been lowered since. */
  EmbeddedProducerRegistry(JournaledStorage storage, int limit, InstantSource clock) {
    this.storage = storage;
    this.limit = limit;
    this.clock = clock;
    FirstEpochRow.forEach(storage.store(), row -> firstEpochs.put(row.bucket(), row.epoch()));
    ProducerRow.forEach(storage.store(), row -> add(new EmbeddedProducerState(row)));
  }

  /** Runs a function under a producer's lock. */
  <T> CompletableFuture<T> withLock(
      String id, Function<EmbeddedProducerState, CompletableFuture<T>> action) {
    EmbeddedProducerState producer = producers.get(id);
    if (producer != null) {
      synchronized (producer) {
        if (!producer.isGone(clock.millis())) {
          return action.apply(producer);
        }
      }
    }
    return EmbeddedProducerState.refuseAfter(
        lastRemoval, () -> ProducerSequence.producerNotFound(id));
  }

  synchronized CompletableFuture<ProducerInfo> open(@Nullable String name, String mark) {
    if (name != null && producers.containsKey(name)) {
      return withLock(name, producer -> save(producer, producer.row().sequences().reopened()));
    }
    if (producers.size() >= limit) {
      expire();
    }
    if (producers.size() >= limit) {
      throw Refusals.limitExceeded("producers", limit, "producers");
    }
    String id = name == null ? ProducerSequence.unnamedId(mark) : name;
    ProducerSequence start = ProducerSequence.start(name == null ? 0 : firstEpoch(name));
    var producer = new EmbeddedProducerState(new ProducerRow(id, start, clock.millis()));
    StateMemory.Reservation room = storage.memory().reserve(heapBytesOf(id), "this producer");
    try (room) {
      CompletableFuture<ProducerInfo> opened = save(producer, start);
      add(producer);
      return opened;
    }
  }

  synchronized CompletableFuture<Void> delete(String id) {
    return withLock(
        id,
        producer -> {
          remove(producer);
          return lastRemoval;
        });
  }

  /** Removes the producers that have expired, or throws the reason why nothing can be written. */
  synchronized void expire() {
    long now = clock.millis();
    for (EmbeddedProducerState producer : producers.values()) {
      synchronized (producer) {
        if (producer.isGone(now)) {
          remove(producer);
        }
      }
    }
  }

  private CompletableFuture<ProducerInfo> save(
      EmbeddedProducerState producer, ProducerSequence sequences) {
    var row = new ProducerRow(producer.row().id(), sequences, clock.millis());
    producer.opened(row, submit(row.put(new RowEdits())));
    return producer.view();
  }

  private void remove(EmbeddedProducerState producer) {
    ProducerRow row = producer.row();
    RowEdits edits = row.delete(new RowEdits());
    if (ProducerSequence.isNamed(row.id())) {
      int bucket = FirstEpochRow.bucketOf(row.id());
      long epoch = Math.max(firstEpoch(row.id()), row.sequences().epoch() + 1);
      lastRemoval = submit(new FirstEpochRow(bucket, epoch).put(edits));
      firstEpochs.put(bucket, epoch);
    } else {
      lastRemoval = submit(edits);
    }
    producer.removed();
    producers.remove(row.id());
    storage.memory().charge(-heapBytesOf(row.id()));
  }

  private void add(EmbeddedProducerState producer) {
    producers.put(producer.row().id(), producer);
    storage.memory().charge(heapBytesOf(producer.row().id()));
  }

  private static long heapBytesOf(String id) {
    return PRODUCER_BYTES + 2 * StateMemory.sizeOf(id);
  }

  private long firstEpoch(String name) {
    return firstEpochs.getOrDefault(FirstEpochRow.bucketOf(name), 0L);
  }

  /** Throws if the edits are refused, so that the caller changes nothing in memory. */
  private CompletableFuture<Void> submit(RowEdits edits) {
    CompletableFuture<Void> write = storage.submit(edits);
    if (write.isCompletedExceptionally()) {
      SluiceException.await(write);
    }
    return write;
  }
}
