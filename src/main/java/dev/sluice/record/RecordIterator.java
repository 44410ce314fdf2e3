package dev.sluice.record;

import dev.sluice.engine.RecordSlice;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;

/**
 * Walks the records of uncompressed batches without copying or allocating. A key, value or header
 * is a range of {@link #bytes}, with length -1 for null. {@link BatchBuilder} shows the layout.
 *
 * <p>Bytes that break the layout raise {@link MalformedBytesException}. That never happens for a
 * {@link RecordSlice}, whose records the engine has already walked.
 */
public final class RecordIterator {
  private final Iterator<ByteBuffer> batches;
  private final long fromOffset;
  private final long toOffset;
  private final VarintReader records = new VarintReader();
  private final VarintReader fields = new VarintReader();

  private int recordsLeft;
  private long baseOffset;
  private long batchNextOffset;
  private long baseTimestamp;
  private boolean logAppendTime;

  private long offset = -1;
  private long timestamp;
  private int attributesAt;
  private int bodyStart;
  private int keyStart;
  private int keyLength;
  private int valueStart;
  private int valueLength;
  private int headerCount;

  private int headersLeft;
  private int headerKeyStart;
  private int headerKeyLength;
  private int headerValueStart;
  private int headerValueLength;

  public RecordIterator(RecordSlice slice) {
    this(slice.batches(), slice.fromOffset(), slice.nextOffset());
  }

  /** Walks the records whose offsets are in {@code [fromOffset, toOffset)}. */
  public RecordIterator(List<ByteBuffer> batches, long fromOffset, long toOffset) {
    this.batches = batches.iterator();
    this.fromOffset = fromOffset;
    this.toOffset = toOffset;
  }

  /** Moves to the next record, if there is one. */
  public boolean next() {
    do {
      while (recordsLeft == 0) {
        if (!nextBatch()) {
          return false;
        }
      }
      readRecordHead();
    } while (offset < fromOffset);
    if (offset >= toOffset) {
      return false;
    }
    readBody();
    return true;
  }

  /** Moves to the record's next header, if there is one. */
  public boolean nextHeader() {
    if (headersLeft == 0) {
      return false;
    }
    headersLeft--;
    headerKeyLength = fields.skipBytes();
    if (headerKeyLength < 0) {
      throw new MalformedBytesException("a header has no key");
    }
    headerKeyStart = fields.position() - headerKeyLength;
    headerValueLength = fields.skipBytes();
    headerValueStart = fields.position() - Math.max(0, headerValueLength);
    return true;
  }

  /** The size of the key, the value and the headers. It uses up the record's headers. */
  public int measure() {
    int size = Math.max(0, keyLength) + Math.max(0, valueLength);
    while (nextHeader()) {
      size += headerKeyLength + Math.max(0, headerValueLength);
    }
    return size;
  }

  public long offset() {
    return offset;
  }

  public long timestamp() {
    return timestamp;
  }

  public byte[] bytes() {
    return records.bytes();
  }

  public int bodyStart() {
    return bodyStart;
  }

  public int bodyLength() {
    return records.position() - bodyStart;
  }

  public int keyStart() {
    return keyStart;
  }

  public int keyLength() {
    return keyLength;
  }

  public int valueStart() {
    return valueStart;
  }

  public int valueLength() {
    return valueLength;
  }

  /** Whether the record has the mark of {@link BatchBuilder#markValueAsJson}. */
  public boolean hasJsonValue() {
    return (bytes()[attributesAt] & BatchBuilder.JSON_VALUE) != 0;
  }

  public int headerCount() {
    return headerCount;
  }

  public int headerKeyStart() {
    return headerKeyStart;
  }

  public int headerKeyLength() {
    return headerKeyLength;
  }

  public int headerValueStart() {
    return headerValueStart;
  }

  public int headerValueLength() {
    return headerValueLength;
  }

  private boolean nextBatch() {
    if (records.remaining() != 0) {
      throw new MalformedBytesException("bytes follow the last record");
    }
    if (!batches.hasNext()) {
      return false;
    }
    ByteBuffer batch = batches.next();
    int start = batch.arrayOffset() + batch.position();
    records.on(batch.array(), start + BatchFormat.HEADER_BYTES, start + batch.remaining());
    fields.on(batch.array(), start, start);
    recordsLeft = BatchFormat.recordCount(batch);
    if (recordsLeft < 0) {
      throw new MalformedBytesException("the record count is negative");
    }
    baseOffset = BatchFormat.baseOffset(batch);
    batchNextOffset = BatchFormat.nextOffset(batch);
    logAppendTime = BatchFormat.hasLogAppendTime(batch);
    baseTimestamp =
        logAppendTime ? BatchFormat.maxTimestamp(batch) : BatchFormat.baseTimestamp(batch);
    return true;
  }

  private void readRecordHead() {
    recordsLeft--;
    int length = records.readInt();
    records.skip(length);
    attributesAt = records.position() - length;
    fields.within(attributesAt, records.position()).skip(1);
    long timestampDelta = fields.readLong();
    timestamp = logAppendTime ? baseTimestamp : baseTimestamp + timestampDelta;
    long previous = offset;
    offset = baseOffset + fields.readInt();
    if (offset <= previous || offset < baseOffset || offset >= batchNextOffset) {
      throw new MalformedBytesException("record offsets do not rise within their batch");
    }
  }

  private void readBody() {
    bodyStart = fields.position();
    keyLength = fields.skipBytes();
    keyStart = fields.position() - Math.max(0, keyLength);
    valueLength = fields.skipBytes();
    valueStart = fields.position() - Math.max(0, valueLength);
    headerCount = fields.readCount();
    headersLeft = headerCount;
  }
}
