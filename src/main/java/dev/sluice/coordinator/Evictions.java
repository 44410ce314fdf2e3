package dev.sluice.coordinator;

import dev.sluice.engine.SluiceException;
import dev.sluice.group.Eviction;
import dev.sluice.group.GroupRefusals;
import dev.sluice.store.Edits;
import dev.sluice.store.EvictionRow;
import dev.sluice.store.Rows;
import java.util.LinkedHashMap;
import java.util.Map;

/** The latest evictions, so that their consumers learn why. An older one is simply not found. */
final class Evictions {
  private final int capacity;
  private final Map<String, EvictionRow> rows = new LinkedHashMap<>();
  private long nextNumber;

  Evictions(int capacity) {
    this.capacity = capacity;
  }

  synchronized void load(Rows store, Edits edits) {
    EvictionRow.forEach(store, row -> keep(row, edits));
  }

  synchronized void remember(String consumer, Eviction eviction, Edits edits) {
    var row = new EvictionRow(nextNumber, consumer, eviction.reason());
    row.put(edits);
    keep(row, edits);
  }

  /** The answer to a request for a consumer that does not exist. */
  synchronized SluiceException refusalFor(String consumer) {
    EvictionRow row = rows.get(consumer);
    return row == null
        ? GroupRefusals.consumerNotFound(consumer)
        : Eviction.of(row.reason()).refusal();
  }

  private void keep(EvictionRow row, Edits edits) {
    nextNumber = row.number() + 1;
    rows.put(row.consumer(), row);
    if (rows.size() > capacity) {
      EvictionRow oldest = rows.values().iterator().next();
      rows.remove(oldest.consumer());
      oldest.delete(edits);
    }
  }
}
