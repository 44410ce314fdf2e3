package dev.sluice.engine;

/** Chooses the same partition for a key as Kafka's Java producer does. */
public final class Partitioner {
  private static final int SEED = 0x9747b28c;
  private static final int MULTIPLIER = 0x5bd1e995;

  private Partitioner() {}

  public static int partitionOf(byte[] key, int start, int length, int partitionCount) {
    return (murmur2(key, start, length) & 0x7fffffff) % partitionCount;
  }

  static int murmur2(byte[] bytes, int start, int length) {
    int hash = SEED ^ length;
    int end = start + length;
    int at = start;
    for (; end - at >= 4; at += 4) {
      int word = littleEndian(bytes, at, 4) * MULTIPLIER;
      hash = (hash * MULTIPLIER) ^ ((word ^ (word >>> 24)) * MULTIPLIER);
    }
    if (at < end) {
      hash = (hash ^ littleEndian(bytes, at, end - at)) * MULTIPLIER;
    }
    hash = (hash ^ (hash >>> 13)) * MULTIPLIER;
    return hash ^ (hash >>> 15);
  }

  private static int littleEndian(byte[] bytes, int start, int length) {
    int word = 0;
    for (int i = 0; i < length; i++) {
      word |= (bytes[start + i] & 0xff) << (8 * i);
    }
    return word;
  }
}
