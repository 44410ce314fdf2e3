package dev.sluice.record;

import dev.sluice.engine.NewRecords;
import java.util.Arrays;

/**
 * Encodes the records of a request. For each record, call in this order:
 *
 * <pre>
 * field(key)  field(value)  headerCount(n)  n x [field(header key) field(header value)]  endRecord
 * </pre>
 *
 * with {@link #nullField} in place of any field but a header's key.
 */
public final class NewRecordsBuilder {
  private int count;
  private int[] partitions;
  private long[] timestamps;
  private int[] bodyEnds;
  private byte[] bodies;
  private int size;
  private int jsonValues;
  private int payloadBytes;
  private int endedPayloadBytes;

  /** The estimates only size the first arrays. */
  public NewRecordsBuilder(int expectedRecords, int expectedBytes) {
    partitions = new int[expectedRecords];
    timestamps = new long[expectedRecords];
    bodyEnds = new int[expectedRecords];
    bodies = new byte[expectedBytes];
  }

  public NewRecordsBuilder field(byte[] source, int start, int length) {
    makeRoom(Varint.sizeOf(length) + length);
    size = Varint.write(length, bodies, size);
    System.arraycopy(source, start, bodies, size, length);
    size += length;
    payloadBytes += length;
    return this;
  }

  public NewRecordsBuilder nullField() {
    return number(-1);
  }

  public NewRecordsBuilder headerCount(int headers) {
    return number(headers);
  }

  /** Ends a record. Its timestamp may be {@link NewRecords#NO_TIMESTAMP}. */
  public NewRecordsBuilder endRecord(int partition, long timestamp) {
    if (count == partitions.length) {
      int capacity = Math.max(16, 2 * count);
      partitions = Arrays.copyOf(partitions, capacity);
      timestamps = Arrays.copyOf(timestamps, capacity);
      bodyEnds = Arrays.copyOf(bodyEnds, capacity);
    }
    partitions[count] = partition;
    timestamps[count] = timestamp;
    bodyEnds[count++] = size;
    endedPayloadBytes = payloadBytes;
    return this;
  }

  /** Forgets the fields since the last record ended. */
  public void dropRecord() {
    size = count == 0 ? 0 : bodyEnds[count - 1];
    payloadBytes = endedPayloadBytes;
  }

  /** Notes that the last record's value is valid JSON: see {@link NewRecords#hasJsonValues}. */
  public NewRecordsBuilder valueIsJson() {
    jsonValues++;
    return this;
  }

  public int count() {
    return count;
  }

  /** Hands the arrays over. The builder is not used again. */
  public NewRecords build() {
    return new NewRecords(
        count, partitions, timestamps, bodyEnds, bodies, jsonValues == count, payloadBytes);
  }

  private NewRecordsBuilder number(int value) {
    makeRoom(Varint.sizeOf(value));
    size = Varint.write(value, bodies, size);
    return this;
  }

  private void makeRoom(int bytes) {
    if (bodies.length - size < bytes) {
      bodies = Arrays.copyOf(bodies, Math.max(size + bytes, size + size / 2));
    }
  }
}
