package dev.sluice.record;

/** Reads {@link Varint}s from a range of an array, and never leaves the range. */
public final class VarintReader {
  private static final byte[] NO_BYTES = {};

  private byte[] bytes = NO_BYTES;
  private int position;
  private int end;

  /** Starts over on {@code [start, end)}. */
  public VarintReader on(byte[] bytes, int start, int end) {
    this.bytes = bytes;
    this.position = start;
    this.end = end;
    return this;
  }

  /** Starts over on another range of the same array. */
  VarintReader within(int start, int end) {
    this.position = start;
    this.end = end;
    return this;
  }

  public byte[] bytes() {
    return bytes;
  }

  public int position() {
    return position;
  }

  public int remaining() {
    return end - position;
  }

  public long readLong() {
    // Most numbers have one or two bytes, and entering a loop costs more than reading those.
    int at = position;
    if (at < end && bytes[at] >= 0) {
      position = at + 1;
      return signed(bytes[at]);
    }
    if (end - at >= 2 && bytes[at + 1] >= 0) {
      position = at + 2;
      return signed((bytes[at] & 0x7f) | (bytes[at + 1] << 7));
    }
    // The slow path is static, so that a reader that is local to a method can live in registers.
    position = endOfNumber(bytes, at, end);
    return decode(bytes, at, position);
  }

  private static long signed(long zigZag) {
    return (zigZag >>> 1) ^ -(zigZag & 1);
  }

  private static int endOfNumber(byte[] bytes, int start, int end) {
    for (int at = start; at < end && at - start < Varint.MAX_LONG_BYTES; at++) {
      if (bytes[at] >= 0) {
        return at + 1;
      }
    }
    throw new MalformedBytesException("a number does not end");
  }

  private static long decode(byte[] bytes, int start, int end) {
    long zigZag = 0;
    for (int at = end - 1; at >= start; at--) {
      zigZag = (zigZag << 7) | (bytes[at] & 0x7f);
    }
    return signed(zigZag);
  }

  public int readInt() {
    long value = readLong();
    if (value != (int) value) {
      throw new MalformedBytesException("a number is too large");
    }
    return (int) value;
  }

  /** Reads a count of things that follow, each of which takes at least a byte. */
  public int readCount() {
    int count = readInt();
    if (count < 0 || count > remaining()) {
      throw new MalformedBytesException("a count is larger than what follows it");
    }
    return count;
  }

  /** Reads a length, steps over that many bytes, and returns it. The length -1 stands for null. */
  public int skipBytes() {
    int length = readInt();
    if (length != -1) {
      skip(length);
    }
    return length;
  }

  public void skip(int length) {
    if (length < 0 || length > remaining()) {
      throw new MalformedBytesException("a length is larger than what follows it");
    }
    position += length;
  }
}
