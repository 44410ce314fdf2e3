package dev.sluice.kafka.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.record.BatchBuilder;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.RecordIterator;
import dev.sluice.record.RecordSliceBuilder;
import dev.sluice.record.Varint;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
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
    var body = new ConsumerRecordEncoder();
    var batch = new BatchBuilder(from);
    long start = from;
    for (ConsumerRecord<ByteBuffer, ByteBuffer> record : records) {
      // A batch spans at most 2^31 offsets, and compaction can leave wider gaps.
      if (batch.size() >= TARGET_BYTES || record.offset() - start >= Integer.MAX_VALUE) {
        start = finish(log, start, batch, batches);
        batch.startAt(record.offset());
      }
      body.encode(record);
      batch.append(record.offset(), record.timestamp(), false, body.bytes, 0, body.length);
    }
    start = finish(log, start, batch, batches);
    if (start < next) {
      batch.startAt(next - 1);
      batch.extendTo(next);
      finish(log, start, batch, batches);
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

  private static long finish(
      TopicIdAndPartition log, long start, BatchBuilder batch, List<CachedBatch> batches) {
    if (batch.isEmpty()) {
      return start;
    }
    batches.add(new CachedBatch(log, start, batch.nextOffset(), batch.copy()));
    return batch.nextOffset();
  }

  /** Encodes the key, value and headers of one record after another, as a batch holds them. */
  private static final class ConsumerRecordEncoder {
    private byte[] bytes = new byte[256];
    private int length;

    void encode(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
      length = 0;
      field(record.key());
      field(record.value());
      Header[] headers = record.headers().toArray();
      number(headers.length, 0);
      for (Header header : headers) {
        field(ByteBuffer.wrap(header.key().getBytes(UTF_8)));
        byte[] value = header.value();
        field(value == null ? null : ByteBuffer.wrap(value));
      }
    }

    private void field(@Nullable ByteBuffer field) {
      if (field == null) {
        number(-1, 0);
        return;
      }
      int size = field.remaining();
      number(size, size);
      field.get(field.position(), bytes, length, size);
      length += size;
    }

    private void number(int value, int bytesAfter) {
      int needed = length + Varint.MAX_INT_BYTES + bytesAfter;
      if (needed > bytes.length) {
        bytes = Arrays.copyOf(bytes, Math.max(needed, 2 * length));
      }
      length = Varint.write(value, bytes, length);
    }
  }
}
