package dev.sluice.embedded.log;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.record.BatchBuilder;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.CompressionCodec;
import dev.sluice.record.RecordCursor;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * The next generation of a segment, written beside it under swap names. Offsets that get no record
 * are covered by the batches around them.
 */
final class SegmentRewrite implements Closeable {
  private final Disk disk;
  private final Path directory;
  private final LogSegment target;
  private final BatchBuilder batch;
  private final long firstAppendTime;
  private final long lastAppendTime;
  private CompressionCodec codec = CompressionCodec.NONE;
  private boolean finished;

  SegmentRewrite(PartitionLog log, List<SegmentState> replaced) {
    SegmentState first = replaced.get(0);
    firstAppendTime = first.firstAppendTime();
    lastAppendTime = replaced.stream().mapToLong(SegmentState::lastAppendTime).max().orElseThrow();
    var empty =
        SegmentState.empty(first.baseOffset(), first.generation() + 1, first.indexInterval());
    disk = log.segments.logs.disk;
    directory = log.identity().directory();
    target = new LogSegment(log.segments.logs.files, directory, empty, empty.generation());
    batch = new BatchBuilder(first.baseOffset());
  }

  /** Copies a record, under the codec and the kind of timestamp that its batch had. */
  void add(RecordCursor record, CompressionCodec recordCodec, boolean logAppendTime)
      throws IOException {
    boolean fits =
        recordCodec == codec
            && batch.accepts(record.timestamp(), logAppendTime)
            && batch.size() + record.bodyLength() < LogSegments.BATCH_BYTES;
    if (!fits) {
      flush();
      codec = recordCodec;
    }
    batch.append(
        record.offset(),
        record.timestamp(),
        logAppendTime,
        record.bytes(),
        record.bodyStart(),
        record.bodyLength());
    if (record.hasJsonValue()) {
      batch.markValueAsJson();
    }
  }

  /** Ends the segment at this offset, and makes its files durable under their swap names. */
  SegmentState finish(long nextOffset) throws IOException {
    batch.extendTo(nextOffset);
    flush();
    target.sync();
    disk.syncDirectory(directory);
    finished = true;
    return target.state();
  }

  /** Deletes the files, unless they were finished. */
  @Override
  public void close() throws IOException {
    target.close();
    if (!finished) {
      for (SegmentFileName name :
          SegmentFileName.of(target.state().baseOffset(), target.state().generation())) {
        disk.delete(name.in(directory));
      }
    }
  }

  private void flush() throws IOException {
    if (!batch.isEmpty()) {
      target.append(BatchFormat.compress(batch.build(), codec), firstAppendTime, lastAppendTime);
      batch.startNext(2 * LogSegments.BATCH_BYTES);
    }
  }
}
