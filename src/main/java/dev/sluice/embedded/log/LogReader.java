package dev.sluice.embedded.log;

import dev.sluice.engine.SluiceException;
import dev.sluice.record.BatchFormat;
import dev.sluice.record.MalformedBytesException;
import dev.sluice.record.RecordCursor;
import dev.sluice.record.SliceBuilder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.List;

/**
 * Finds records in a log, by offset or by time. The caller must keep the log's segments from being
 * replaced meanwhile.
 */
final class LogReader {
  private final LogSegments segments;

  LogReader(LogSegments segments) {
    this.segments = segments;
  }

  /** Takes a batch as it is stored, and returns whether to go on to the next. */
  interface BatchVisitor {
    boolean visit(ByteBuffer batch) throws IOException;
  }

  void fill(SliceBuilder slice) throws IOException {
    BatchVisitor add =
        batch -> {
          slice.add(BatchFormat.decompress(batch));
          return slice.wantsMore();
        };
    try {
      while (slice.wantsMore()) {
        long offset = slice.nextOffset();
        LogSegments.BatchLocation source = segments.locate(offset);
        if (source instanceof LogSegments.InSegment in) {
          walk(in.segment(), in.segment().scanFrom(offset), offset, add);
        } else if (source instanceof LogSegments.InTail tail) {
          slice.add(tail.copy());
        }
        if (slice.nextOffset() == offset) {
          return;
        }
      }
    } catch (SluiceException damage) {
      if (slice.isEmpty()) {
        throw damage;
      }
    }
  }

  /**
   * The first offset in {@code [start, end)} whose timestamp is this or later, else {@code end}.
   */
  long offsetOfTime(long timestamp, long start, long end) throws IOException {
    for (SegmentState segment : segments.states()) {
      if (segment.maxTimestamp() < timestamp) {
        continue;
      }
      var search = new TimeSearch(timestamp, Math.max(start, segment.baseOffset()), end);
      while (search.found < 0
          && search.from < Math.min(end, segment.nextOffset())
          && !segments.isClosed()) {
        LogSegments.BatchLocation source = segments.locate(search.from);
        if (source instanceof LogSegments.InSegment in) {
          search.from = Math.max(search.from, in.segment().offsetBefore(timestamp));
          walk(in.segment(), in.segment().scanFrom(search.from), search.from, search);
        } else if (source instanceof LogSegments.InTail tail) {
          search.visit(tail.copy());
        }
      }
      if (search.found >= 0) {
        return search.found;
      }
    }
    return end;
  }

  /**
   * Visits a segment's batches that reach past an offset. Damage among them throws {@code
   * corrupt-data}.
   */
  void walk(LogSegment segment, BatchScanner scanner, long fromOffset, BatchVisitor visitor)
      throws IOException {
    for (SegmentPart part = scanner.next(); part != null; part = scanner.next()) {
      if (part.nextOffset() <= fromOffset) {
        continue;
      }
      if (part instanceof SegmentPart.DamagedRange damage) {
        throw corrupt(damage);
      }
      var intact = (SegmentPart.IntactBatch) part;
      try {
        if (!visitor.visit(intact.batch())) {
          return;
        }
      } catch (MalformedBytesException e) {
        throw corrupt(intact.asDamaged(segment.path()));
      }
    }
  }

  private SluiceException corrupt(SegmentPart.DamagedRange damage) throws IOException {
    if (segments.isClosed()) {
      throw new ClosedChannelException();
    }
    return segments.logs.corrupt(damage);
  }

  private static final class TimeSearch implements BatchVisitor {
    private final long timestamp;
    private final long end;
    private long from;
    private long found = -1;

    TimeSearch(long timestamp, long from, long end) {
      this.timestamp = timestamp;
      this.from = from;
      this.end = end;
    }

    @Override
    public boolean visit(ByteBuffer batch) {
      if (BatchFormat.maxTimestamp(batch) >= timestamp) {
        var records = new RecordCursor(List.of(BatchFormat.decompress(batch)), from, end);
        while (records.next()) {
          if (records.timestamp() >= timestamp) {
            found = records.offset();
            return false;
          }
        }
      }
      from = BatchFormat.nextOffset(batch);
      return from < end;
    }
  }
}
