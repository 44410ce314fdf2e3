package dev.sluice.kafka.producer;

import dev.sluice.engine.Sequences;
import dev.sluice.kafka.client.RowFormat;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What the producers' topic says, as far as it has been read. Of a receipt, which may be large and
 * is seldom needed, only the offset is kept. Any thread may look at states; all else is for the
 * holder of the log's lock.
 */
final class StateTable {
  private final Map<String, ProducerState> states = new ConcurrentHashMap<>();
  private final Map<Rows.Key, Long> receiptOffsets = new HashMap<>();
  private volatile long firstEpoch;

  void apply(Rows.Key key, byte @Nullable [] value, long offset) {
    byte[] row = value == null ? null : RowFormat.unwrap(value);
    if (key.place() == Rows.DELETION) {
      firstEpoch = offset;
    } else if (key.place() == Rows.STATE) {
      states.compute(key.id(), (id, old) -> row == null ? null : Rows.readState(id, row));
    } else {
      receiptOffsets.compute(key, (same, old) -> row == null ? null : offset);
    }
  }

  @Nullable ProducerState state(String id) {
    return states.get(id);
  }

  Collection<ProducerState> states() {
    return states.values();
  }

  @Nullable Long receiptOffset(String id, long sequence) {
    return receiptOffsets.get(new Rows.Key(Sequences.slotOf(sequence), id));
  }

  /** The epoch at which a new name starts. */
  long firstEpoch() {
    return firstEpoch;
  }
}
