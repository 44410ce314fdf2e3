package dev.sluice.kafka.read;

import dev.sluice.record.BatchBuilder;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.RecordCursor;
import dev.sluice.record.SliceBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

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
      batch.append(record.offset(), record.timestamp(), false, body.bytes(), 0, body.length());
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
  void addTo(SliceBuilder slice) {
    long offset = slice.nextOffset();
    if (slice.isEmpty() || offset <= BatchFormat.baseOffset(batch)) {
      slice.add(batch);
      return;
    }
    // It came from another fetch than the batch before. A slice's batches must not overlap.
    var rest = new BatchBuilder(offset);
    for (var record = new RecordCursor(List.of(batch), offset, next); record.next(); ) {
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
}
