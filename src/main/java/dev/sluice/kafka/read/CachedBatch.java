package dev.sluice.kafka.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.record.BatchBuilder;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.RecordIterator;
import dev.sluice.record.RecordSliceBuilder;
import dev.sluice.record.Varint;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Everything that can be read at the offsets {@code [from, next)} of a partition, as one batch.
 * Offsets without a record are those of markers, aborted records and compacted ones.
 */
record CachedBatch(TopicIdAndPartition log, long from, long next, ByteBuffer batch) {
  /** Small, since a read that starts within a batch walks it from its start. */
  private static final int TARGET_BYTES = 16 * 1024;

  /** Encodes what a consumer gave when it moved from one position to another. */
  static List<CachedBatch> of(
      TopicIdAndPartition log,
      long from,
      long next,
      List<ConsumerRecord<ByteBuffer, ByteBuffer>> records) {
    var batches = new ArrayList<CachedBatch>();
    long start = from;
    for (int first = 0; first < records.size(); ) {
      long base =
          first == 0 && !isTooFar(from, records.get(0)) ? from : records.get(first).offset();
      int end = first;
      int bytes = BatchFormat.HEADER_BYTES;
      while (end < records.size() && bytes < TARGET_BYTES && !isTooFar(base, records.get(end))) {
        bytes += bodyLength(records.get(end++)) + BatchBuilder.MAX_RECORD_OVERHEAD;
      }
      var batch = new BatchBuilder(base, bytes);
      for (; first < end; first++) {
        append(records.get(first), batch);
      }
      batches.add(new CachedBatch(log, start, batch.nextOffset(), batch.build()));
      start = batch.nextOffset();
    }
    if (start < next) {
      var gap = new BatchBuilder(next - 1);
      gap.extendTo(next);
      batches.add(new CachedBatch(log, start, next, gap.build()));
    }
    return batches;
  }

  /** Gives a slice the records from its next offset on, which lies within this batch. */
  void addTo(RecordSliceBuilder slice) {
    long offset = slice.nextOffset();
    if (slice.isEmpty() || offset <= BatchFormat.baseOffset(batch)) {
      slice.add(batch);
      return;
    }
    // It came from another fetch than the batch before. A slice's batches must not overlap.
    var rest = new BatchBuilder(offset);
    for (var record = new RecordIterator(List.of(batch), offset, next); record.next(); ) {
      rest.append(
          record.offset(),
          record.timestamp(),
          false,
          record.bytes(),
          record.bodyStart(),
          record.bodyLength());
    }
    rest.extendTo(next);
    slice.add(rest.build());
  }

  /** A batch spans at most 2^31 offsets, and compaction can leave wider gaps. */
  private static boolean isTooFar(long baseOffset, ConsumerRecord<?, ?> record) {
    return record.offset() - baseOffset >= Integer.MAX_VALUE;
  }

  private static int bodyLength(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    Header[] headers = record.headers().toArray();
    int length = sizeOf(record.key()) + sizeOf(record.value()) + Varint.sizeOf(headers.length);
    for (Header header : headers) {
      length += sizeOf(keyOf(header)) + sizeOf(valueOf(header));
    }
    return length;
  }

  /** Copies each field once, from the fetched bytes into the batch. */
  private static void append(ConsumerRecord<ByteBuffer, ByteBuffer> record, BatchBuilder batch) {
    int at = batch.begin(record.offset(), record.timestamp(), false, bodyLength(record));
    byte[] bytes = batch.memory();
    Header[] headers = record.headers().toArray();
    at = write(record.value(), bytes, write(record.key(), bytes, at));
    at = Varint.write(headers.length, bytes, at);
    for (Header header : headers) {
      at = write(valueOf(header), bytes, write(keyOf(header), bytes, at));
    }
  }

  private static ByteBuffer keyOf(Header header) {
    return ByteBuffer.wrap(header.key().getBytes(UTF_8));
  }

  private static @Nullable ByteBuffer valueOf(Header header) {
    byte[] value = header.value();
    return value == null ? null : ByteBuffer.wrap(value);
  }

  private static int sizeOf(@Nullable ByteBuffer field) {
    return field == null ? Varint.sizeOf(-1) : Varint.sizeOf(field.remaining()) + field.remaining();
  }

  private static int write(@Nullable ByteBuffer field, byte[] bytes, int start) {
    if (field == null) {
      return Varint.write(-1, bytes, start);
    }
    int at = Varint.write(field.remaining(), bytes, start);
    field.get(field.position(), bytes, at, field.remaining());
    return at + field.remaining();
  }
}
