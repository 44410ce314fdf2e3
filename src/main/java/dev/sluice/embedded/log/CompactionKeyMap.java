package dev.sluice.embedded.log;

import dev.sluice.record.RecordIterator;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * The latest offset of each key, in a table of fixed size. A key is known by 128 bits of its
 * SHA-256, so memory does not depend on its length and nobody can craft two that collide.
 */
final class CompactionKeyMap {
  /** Two longs of hash, and the offset plus one, which is 0 in a free slot. */
  private static final int SLOT_LONGS = 3;

  private final MessageDigest sha256;
  private final long[] slots;
  private final int maxKeys;
  private int keys;
  private long high;
  private long low;

  CompactionKeyMap(int maxKeys) {
    this.maxKeys = maxKeys;
    this.slots = new long[SLOT_LONGS * (maxKeys + maxKeys / 3 + 1)];
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java platform has SHA-256", e);
    }
  }

  /** Notes the record's offset, or returns false if its key is new and there is no room. */
  boolean put(RecordIterator record) {
    int at = find(record);
    if (slots[at + 2] == 0) {
      if (keys == maxKeys) {
        return false;
      }
      keys++;
      slots[at] = high;
      slots[at + 1] = low;
    }
    slots[at + 2] = record.offset() + 1;
    return true;
  }

  /** Whether a later record has the same key. */
  boolean supersedes(RecordIterator record) {
    return slots[find(record) + 2] - 1 > record.offset();
  }

  private int find(RecordIterator record) {
    sha256.update(record.bytes(), record.keyStart(), record.keyLength());
    ByteBuffer hash = ByteBuffer.wrap(sha256.digest());
    high = hash.getLong();
    low = hash.getLong();
    int at = SLOT_LONGS * Math.floorMod(high, slots.length / SLOT_LONGS);
    while (slots[at + 2] != 0 && (slots[at] != high || slots[at + 1] != low)) {
      at = (at + SLOT_LONGS) % slots.length;
    }
    return at;
  }
}
