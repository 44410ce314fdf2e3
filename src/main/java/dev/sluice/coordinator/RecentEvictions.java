package dev.sluice.coordinator;

import dev.sluice.coordinator.group.EvictionReason;
import dev.sluice.coordinator.rows.EvictionRow;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.RowSource;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import java.util.LinkedHashMap;
import java.util.Map;

/** The latest evictions, so that their consumers learn why. An older one is simply not found. */
final class RecentEvictions {
  private static final int ROW_BYTES = 240;

  /** All coordinators together keep at most this part of the heap for stored state. */
  private static final int MEMORY_DIVISOR = 32;

  private final GroupAndConsumerCounts counters;
  private final long capacity;
  private final Map<String, EvictionRow> rows = new LinkedHashMap<>();
  private long nextNumber;

  RecentEvictions(GroupAndConsumerCounts counters) {
    this.counters = counters;
    capacity =
        Math.min(
            counters.limits.consumers(), counters.memory.limitBytes() / MEMORY_DIVISOR / ROW_BYTES);
  }

  synchronized void load(RowSource store, RowEdits edits) {
    EvictionRow.forEach(store, row -> keep(row, edits));
  }

  synchronized void remember(String consumer, EvictionReason eviction, RowEdits edits) {
    var row = new EvictionRow(nextNumber, consumer, eviction.reason());
    row.put(edits);
    keep(row, edits);
  }

  /** The refusal of a request for a consumer that does not exist. */
  synchronized SluiceException refusalFor(String consumer) {
    EvictionRow row = rows.get(consumer);
    return row == null
        ? Refusals.consumerNotFound(consumer)
        : EvictionReason.of(row.reason()).refusal();
  }

  /** Forgets them, in memory only. */
  synchronized void close() {
    count(-rows.size());
    rows.clear();
  }

  private void count(int change) {
    counters.rememberedEvictions.addAndGet(change);
    counters.memory.charge((long) change * ROW_BYTES);
  }

  private void keep(EvictionRow row, RowEdits edits) {
    nextNumber = row.number() + 1;
    if (rows.put(row.consumer(), row) == null) {
      count(1);
    }
    while (counters.rememberedEvictions.get() > capacity && rows.size() > 1) {
      EvictionRow oldest = rows.values().iterator().next();
      rows.remove(oldest.consumer());
      oldest.delete(edits);
      count(-1);
    }
  }
}
