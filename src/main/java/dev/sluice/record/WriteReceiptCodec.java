package dev.sluice.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.WrittenOffsets;
import java.util.ArrayList;
import java.util.Arrays;

/**
 * Encodes the receipt that is stored to respond to a retry, in a few bits for each record.
 *
 * <pre>
 * receipt:  n | n x write | m | m x [topic's length | topic | partition | offset]
 * write:    count | r | r x [partition | first offset] | count x the record's run
 * </pre>
 *
 * A <em>run</em> is records of one partition with consecutive offsets. A record's run takes as many
 * bits as {@code r - 1} does, the lowest first, and the last byte is padded. All other numbers are
 * {@link Varint}s.
 */
public final class WriteReceiptCodec {
  private byte[] bytes = new byte[256];
  private int size;

  private WriteReceiptCodec() {}

  public static byte[] encode(WriteReceipt receipt) {
    var out = new WriteReceiptCodec();
    out.number(receipt.writes().size());
    receipt.writes().forEach(out::write);
    out.number(receipt.committed().size());
    for (PartitionOffset offset : receipt.committed()) {
      out.text(offset.partition().topic());
      out.number(offset.partition().partition());
      out.number(offset.offset());
    }
    return Arrays.copyOf(out.bytes, out.size);
  }

  /** Decodes a receipt. Only a retry reads one, so it is marked as a duplicate. */
  public static WriteReceipt decode(byte[] encoded) {
    var in = new VarintReader().on(encoded, 0, encoded.length);
    var writes = new ArrayList<WrittenOffsets>();
    for (int left = in.readCount(); left > 0; left--) {
      writes.add(readWrite(in));
    }
    var committed = new ArrayList<PartitionOffset>();
    for (int left = in.readCount(); left > 0; left--) {
      int length = in.skipBytes();
      var topic = new String(encoded, in.position() - length, length, UTF_8);
      committed.add(new PartitionOffset(new TopicPartition(topic, in.readInt()), in.readLong()));
    }
    return new WriteReceipt(writes, committed, true);
  }

  private void write(WrittenOffsets written) {
    int count = written.count();
    // Each partition's latest record, plus one. Partitions that collide here only make extra runs.
    int[] latest = new int[Integer.highestOneBit(Math.max(count, 1)) * 4];
    int[] runOf = new int[count];
    int runs = 0;
    for (int i = 0; i < count; i++) {
      int partition = written.partition(i);
      int slot = partition & (latest.length - 1);
      int before = latest[slot] - 1;
      boolean continues =
          before >= 0
              && written.partition(before) == partition
              && written.offset(before) + 1 == written.offset(i);
      runOf[i] = continues ? runOf[before] : runs++;
      latest[slot] = i + 1;
    }
    number(count);
    number(runs);
    for (int i = 0, run = 0; run < runs; i++) {
      if (runOf[i] == run) {
        number(written.partition(i));
        number(written.offset(i));
        run++;
      }
    }
    pack(runOf, bitsFor(runs));
  }

  private void pack(int[] values, int bits) {
    makeRoom(packedBytes(values.length, bits));
    long buffer = 0;
    int buffered = 0;
    for (int value : values) {
      buffer |= (long) value << buffered;
      for (buffered += bits; buffered >= Byte.SIZE; buffered -= Byte.SIZE) {
        bytes[size++] = (byte) buffer;
        buffer >>>= Byte.SIZE;
      }
    }
    if (buffered > 0) {
      bytes[size++] = (byte) buffer;
    }
  }

  private static WrittenOffsets readWrite(VarintReader in) {
    int count = in.readInt();
    int[] runPartitions = new int[in.readCount()];
    long[] runOffsets = new long[runPartitions.length];
    for (int run = 0; run < runPartitions.length; run++) {
      runPartitions[run] = in.readInt();
      runOffsets[run] = in.readLong();
    }
    int bits = bitsFor(runPartitions.length);
    int at = in.position();
    in.skip(packedBytes(count, bits));
    int[] partitions = new int[count];
    long[] offsets = new long[count];
    long buffer = 0;
    int buffered = 0;
    for (int i = 0; i < count; i++) {
      for (; buffered < bits; buffered += Byte.SIZE) {
        buffer |= (in.bytes()[at++] & 0xffL) << buffered;
      }
      int run = (int) (buffer & ((1L << bits) - 1));
      buffer >>>= bits;
      buffered -= bits;
      partitions[i] = runPartitions[run];
      offsets[i] = runOffsets[run]++;
    }
    return new WrittenOffsets(count, index -> partitions[index], offsets);
  }

  private static int bitsFor(int runs) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(0, runs - 1));
  }

  private static int packedBytes(int count, int bits) {
    return (int) (((long) count * bits + Byte.SIZE - 1) / Byte.SIZE);
  }

  private void text(String text) {
    byte[] encoded = text.getBytes(UTF_8);
    number(encoded.length);
    makeRoom(encoded.length);
    System.arraycopy(encoded, 0, bytes, size, encoded.length);
    size += encoded.length;
  }

  private void number(long value) {
    makeRoom(Varint.MAX_LONG_BYTES);
    size = Varint.write(value, bytes, size);
  }

  private void makeRoom(int more) {
    if (bytes.length - size < more) {
      bytes = Arrays.copyOf(bytes, Math.max(size + more, 2 * size));
    }
  }
}
