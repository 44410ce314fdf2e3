package dev.sluice.record;

/** Zig-zag variable-length integers, seven bits to a byte with the lowest first. */
public final class Varint {
  public static final int MAX_INT_BYTES = 5;
  public static final int MAX_LONG_BYTES = 10;

  private Varint() {}

  public static int sizeOf(long value) {
    int bits = Long.SIZE - Long.numberOfLeadingZeros(zigZag(value) | 1);
    return (bits + 6) / 7;
  }

  /** Writes the value and returns the position after it. */
  public static int write(long value, byte[] bytes, int position) {
    long rest = zigZag(value);
    int at = position;
    while ((rest & ~0x7fL) != 0) {
      bytes[at++] = (byte) (rest | 0x80);
      rest >>>= 7;
    }
    bytes[at++] = (byte) rest;
    return at;
  }

  private static long zigZag(long value) {
    return (value << 1) ^ (value >> 63);
  }
}
