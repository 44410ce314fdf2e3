package dev.sluice.embedded.log;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How far compaction has come in one log.
 *
 * <pre>
 * cleanBelow 8 | any number of [offset 8 | time 8]
 * </pre>
 *
 * @param cleanBelow below this offset, each key has at most one record
 * @param passes the passes that left new tombstones, oldest first. A tombstone goes {@code
 *     delete.retention.ms} after the pass that removed the records which it deletes
 */
public record CompactionProgress(long cleanBelow, List<TombstonePass> passes) {
  public static final CompactionProgress NONE = new CompactionProgress(0, List.of());
  private static final int MAX_PASSES = 32;

  /** The log was clean below this offset at this time. */
  public record TombstonePass(long offset, long time) {}

  public static CompactionProgress decode(byte[] encoded) {
    ByteBuffer in = ByteBuffer.wrap(encoded);
    long cleanBelow = in.getLong();
    var passes = new ArrayList<TombstonePass>();
    while (in.hasRemaining()) {
      passes.add(new TombstonePass(in.getLong(), in.getLong()));
    }
    return new CompactionProgress(cleanBelow, passes);
  }

  public byte[] encode() {
    ByteBuffer out = ByteBuffer.allocate(Long.BYTES * (1 + 2 * passes.size())).putLong(cleanBelow);
    passes.forEach(pass -> out.putLong(pass.offset()).putLong(pass.time()));
    return out.array();
  }

  /** Tombstones below this offset have been kept long enough. It is 0 if none has. */
  long tombstonesExpiredBelow(long now, long retentionMs) {
    return passes.stream()
        .filter(pass -> now - pass.time() >= retentionMs)
        .mapToLong(TombstonePass::offset)
        .max()
        .orElse(0);
  }

  /** The progress after a pass that cleaned up to an offset and removed the expired tombstones. */
  CompactionProgress after(long offset, long now, long expiredBelow, boolean keptNewTombstones) {
    var kept = new ArrayList<>(passes);
    kept.removeIf(pass -> pass.offset() <= expiredBelow);
    if (keptNewTombstones) {
      kept.add(new TombstonePass(offset, now));
    }
    if (kept.size() > MAX_PASSES) {
      // Dropping a pass delays its tombstones until the next pass expires, so drop the one
      // that is closest in time to its successor.
      int nearest =
          IntStream.range(0, kept.size() - 1)
              .boxed()
              .min(Comparator.comparingLong(i -> kept.get(i + 1).time() - kept.get(i).time()))
              .orElseThrow();
      kept.remove(nearest);
    }
    return new CompactionProgress(offset, kept);
  }
}
