package dev.sluice.engine;

/**
 * The records of one request for one topic, in request order, with no object per record.
 *
 * <p>A record's <em>body</em> is its key, value and headers, encoded as in a batch, so that an
 * engine can copy it into one whole. The {@code record} package builds and reads bodies. The arrays
 * may be longer than needed, and nobody changes them once they are here.
 *
 * @param bodies every body, back to back from position 0 to {@link #bodyBytes}
 * @param hasJsonValues whether each value is known to be a tombstone, or JSON other than {@code
 *     null} with no white space around it. An engine that keeps this fact spares every reader the
 *     check
 * @param payloadBytes the size of the keys, values and headers. The journal does not keep it, so a
 *     replay has 0
 */
@SuppressWarnings("ArrayRecordComponent") // They are never compared.
public record NewRecords(
    int count,
    int[] partitions,
    long[] timestamps,
    int[] bodyEnds,
    byte[] bodies,
    boolean hasJsonValues,
    int payloadBytes) {
  /** The timestamp of a record that takes the time of its arrival. */
  public static final long NO_TIMESTAMP = -1;

  public int partition(int index) {
    return partitions[index];
  }

  public long timestamp(int index) {
    return timestamps[index];
  }

  public int bodyBytes() {
    return bodyStart(count);
  }

  public int bodyStart(int index) {
    return index == 0 ? 0 : bodyEnds[index - 1];
  }

  public int bodyLength(int index) {
    return bodyEnds[index] - bodyStart(index);
  }
}
