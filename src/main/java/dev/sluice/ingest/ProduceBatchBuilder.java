package dev.sluice.ingest;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Limits;
import dev.sluice.engine.NewRecords;
import dev.sluice.engine.Partitioner;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.Topic;
import dev.sluice.record.ByteRange;
import dev.sluice.record.NewRecordsBuilder;
import java.time.Duration;
import java.util.BitSet;

/**
 * Checks, partitions and encodes the records of one request for one topic. For each record call
 * {@link #begin}, then {@link #header} for each header, then {@link #end}.
 *
 * <p>A refusal names a field of the record. The caller knows which record that is.
 */
public final class ProduceBatchBuilder {
  public static final int NO_PARTITION = -1;

  private static final Duration MAX_AHEAD = Duration.ofHours(1);
  private static final int TYPICAL_RECORD_BYTES = 128;
  private static final int FRAMING_BYTES = 16;

  private final Topic topic;
  private final Limits limits;
  private final RoundRobinCounters roundRobin;
  private final long latestTimestamp;
  private final int sourceBytes;
  private final int maxRecordBytes;
  private final boolean needsKeys;
  private final BitSet explicitPartitions = new BitSet();

  private NewRecordsBuilder records;
  private long firstTurn = -1;
  private int turnsUsed;
  private int partition;
  private long recordBytes;

  /**
   * Starts with no records.
   *
   * @param sourceBytes the size of the text that the records come from
   */
  public ProduceBatchBuilder(
      Topic topic, Limits limits, RoundRobinCounters roundRobin, long now, int sourceBytes) {
    this.topic = topic;
    this.limits = limits;
    this.roundRobin = roundRobin;
    this.latestTimestamp = now + MAX_AHEAD.toMillis();
    this.sourceBytes = sourceBytes;
    this.maxRecordBytes = topic.config().maxMessageBytes();
    this.needsKeys = topic.config().compacts();
    this.records = emptyRecords(limits, sourceBytes);
  }

  public Topic topic() {
    return topic;
  }

  public int count() {
    return records.count();
  }

  /** The records whose partition the request named. */
  BitSet explicitPartitions() {
    return explicitPartitions;
  }

  /** Drops the records so far. */
  public void clear() {
    records = emptyRecords(limits, sourceBytes);
    explicitPartitions.clear();
    turnsUsed = 0;
  }

  public void begin(ByteRange key, ByteRange value, int headers, int chosenPartition) {
    if (records.count() == limits.records()) {
      throw Refusals.limitExceeded("records in a request", limits.records(), "records");
    }
    if (needsKeys && key.isNull()) {
      throw ErrorCode.INVALID_REQUEST
          .because(
              "Topic '%s' is compacted, so a key is needed. Give every record one."
                  .formatted(topic.name()))
          .at("key");
    }
    partition = choosePartition(key, chosenPartition);
    recordBytes = 0;
    add(key);
    add(value);
    records.headerCount(headers);
  }

  public void header(ByteRange key, ByteRange value) {
    add(key);
    add(value);
  }

  public void end(long timestamp) {
    if (recordBytes > maxRecordBytes) {
      throw ErrorCode.RECORD_TOO_LARGE.because(
          ("The record has %s bytes, and topic '%s' takes at most %s. Make it smaller, or raise"
                  + " the topic's max.message.bytes.")
              .formatted(recordBytes, topic.name(), maxRecordBytes));
    }
    if (timestamp > latestTimestamp) {
      throw ErrorCode.INVALID_REQUEST
          .because(
              ("The timestamp %s is more than an hour ahead of the server's clock. Send epoch"
                      + " milliseconds, or leave it out.")
                  .formatted(timestamp))
          .at("timestamp");
    }
    records.endRecord(partition, timestamp);
  }

  /** Forgets a record that was refused, so that the next can begin. */
  public void dropRecord() {
    explicitPartitions.clear(records.count());
    records.dropRecord();
  }

  /** Marks the record that has just ended as holding JSON: see {@link NewRecords#hasJsonValues}. */
  public void valueIsJson() {
    records.valueIsJson();
  }

  /** The builder is not used afterwards. */
  public Write finish() {
    if (turnsUsed > 1) {
      roundRobin.take(topic, turnsUsed - 1);
    }
    return new Write(topic, records.build());
  }

  private int choosePartition(ByteRange key, int chosen) {
    int count = topic.partitionCount();
    if (chosen >= count) {
      throw Refusals.partitionNotFound(topic.name(), chosen, count).at("partition");
    }
    if (chosen != NO_PARTITION) {
      explicitPartitions.set(records.count());
      return chosen;
    }
    if (!key.isNull()) {
      return Partitioner.partitionOf(key.bytes(), key.start(), key.length(), count);
    }
    // Count on locally and advance the shared counter in finish(), so that a request spreads
    // evenly whatever other requests do.
    if (firstTurn < 0) {
      firstTurn = roundRobin.take(topic, 1);
    }
    return Math.floorMod(firstTurn + turnsUsed++, count);
  }

  private void add(ByteRange field) {
    recordBytes += field.length();
    if (field.isNull()) {
      records.nullField();
    } else if (recordBytes <= maxRecordBytes) { // Else end() refuses it, with its whole size.
      records.field(field.bytes(), field.start(), field.length());
    }
  }

  private static NewRecordsBuilder emptyRecords(Limits limits, int sourceBytes) {
    int expected = Math.min(limits.records(), sourceBytes / TYPICAL_RECORD_BYTES + 1);
    return new NewRecordsBuilder(expected, sourceBytes + FRAMING_BYTES);
  }
}
