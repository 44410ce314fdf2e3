package dev.sluice.kafka.read;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Records fetched lately, shared by all readers. When it is full, the oldest are evicted. Its
 * monitor guards all of it.
 */
final class FetchCache {
  /** About what an entry takes beside its batch. */
  private static final int ENTRY_BYTES = 256;

  private final long capacityBytes;

  /** By the offset after each batch. */
  private final Map<TopicIdAndPartition, NavigableMap<Long, FetchCacheEntry>> logs =
      new HashMap<>();

  private final Set<FetchCacheEntry> byAge = new LinkedHashSet<>();
  private long bytes;

  FetchCache(long capacityBytes) {
    this.capacityBytes = capacityBytes;
  }

  synchronized @Nullable CachedBatch find(TopicIdAndPartition log, long offset) {
    NavigableMap<Long, FetchCacheEntry> entries = logs.get(log);
    Map.Entry<Long, FetchCacheEntry> first = entries == null ? null : entries.higherEntry(offset);
    CachedBatch cached = first == null ? null : first.getValue().cached;
    return cached != null && cached.from() <= offset ? cached : null;
  }

  /** Adds batches, each in place of those that end within it and would hide it. */
  synchronized void add(List<CachedBatch> batches, long nowNanos) {
    for (CachedBatch cached : batches) {
      drop(cached.log(), cached.from(), cached.next());
      var entry = new FetchCacheEntry(cached, nowNanos);
      logs.computeIfAbsent(cached.log(), absent -> new TreeMap<>()).put(cached.next(), entry);
      byAge.add(entry);
      bytes += entry.bytes();
    }
    while (bytes > capacityBytes) {
      remove(byAge.iterator().next());
    }
  }

  synchronized void dropOlderThan(long nanos) {
    while (!byAge.isEmpty() && byAge.iterator().next().addedNanos - nanos < 0) {
      remove(byAge.iterator().next());
    }
  }

  /** Drops the batches whose last offset is in {@code [from, next)}. */
  synchronized void drop(TopicIdAndPartition log, long from, long next) {
    NavigableMap<Long, FetchCacheEntry> entries = logs.get(log);
    if (entries != null) {
      List.copyOf(entries.subMap(from, false, next, true).values()).forEach(this::remove);
    }
  }

  private void remove(FetchCacheEntry entry) {
    NavigableMap<Long, FetchCacheEntry> entries = requireNonNull(logs.get(entry.cached.log()));
    entries.remove(entry.cached.next());
    if (entries.isEmpty()) {
      logs.remove(entry.cached.log());
    }
    byAge.remove(entry);
    bytes -= entry.bytes();
  }

  /** Equal only to itself, so that no batch is ever hashed. */
  private static final class FetchCacheEntry {
    private final CachedBatch cached;
    private final long addedNanos;

    FetchCacheEntry(CachedBatch cached, long addedNanos) {
      this.cached = cached;
      this.addedNanos = addedNanos;
    }

    long bytes() {
      return ENTRY_BYTES + (long) cached.batch().capacity();
    }
  }
}
