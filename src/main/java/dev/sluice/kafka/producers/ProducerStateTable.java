package dev.sluice.kafka.producers;

import dev.sluice.engine.ProducerSequence;
import dev.sluice.kafka.client.RowVersion;
import dev.sluice.memory.StateMemory;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The contents of the producers' topic, as far as it has been read. Of a receipt, which may be
 * large and is seldom needed, only the offset is kept. Any thread may read the states. Everything
 * else needs the lock of {@link ProducerStateLog}.
 */
final class ProducerStateTable {
  /** With a full window of fingerprints and receipts, and the URL of its owner. */
  private static final int PRODUCER_BYTES = 1_000;

  private final StateMemory memory;
  private final Map<String, StoredProducer> states = new ConcurrentHashMap<>();
  private final Map<ProducerTopicLayout.ProducerRowKey, Long> receiptOffsets = new HashMap<>();
  private volatile long firstEpoch;

  ProducerStateTable(StateMemory memory) {
    this.memory = memory;
  }

  /** Its state and each of its receipts have a copy of the id. */
  static long heapBytesOf(String id) {
    return PRODUCER_BYTES + (2 + ProducerSequence.WINDOW) * StateMemory.sizeOf(id);
  }

  void apply(ProducerTopicLayout.ProducerRowKey key, byte @Nullable [] value, long offset) {
    byte[] row = value == null ? null : RowVersion.unwrap(value);
    if (key.place() == ProducerTopicLayout.DELETION) {
      firstEpoch = offset;
    } else if (key.place() == ProducerTopicLayout.STATE) {
      int before = states.size();
      states.compute(
          key.id(), (id, old) -> row == null ? null : ProducerTopicLayout.readState(id, row));
      memory.charge((states.size() - before) * heapBytesOf(key.id()));
    } else {
      receiptOffsets.compute(key, (same, old) -> row == null ? null : offset);
    }
  }

  /** Gives back its heap, as it is about to be dropped. */
  void release() {
    states.keySet().forEach(id -> memory.charge(-heapBytesOf(id)));
  }

  @Nullable StoredProducer state(String id) {
    return states.get(id);
  }

  Collection<StoredProducer> states() {
    return states.values();
  }

  @Nullable Long receiptOffset(String id, long sequence) {
    return receiptOffsets.get(
        new ProducerTopicLayout.ProducerRowKey(ProducerSequence.slotOf(sequence), id));
  }

  /** The epoch at which a new name starts. */
  long firstEpoch() {
    return firstEpoch;
  }
}
