package dev.sluice.cli.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.embedded.tools.StoredRecords;
import dev.sluice.record.RecordCursor;
import java.io.IOException;
import java.util.Arrays;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads a partition of the directory and its copy in the cluster side by side, once, to complete or
 * to verify the copy.
 */
final class PartitionCopy {
  /**
   * An upper bound on a record's framing. Counting it also limits the number of tiny records in a
   * transaction.
   */
  static final int RECORD_OVERHEAD = 32;

  private final TopicPartition partition;
  private final StoredRecords source;
  private final TargetReader.PartitionRecords copy;

  /** Called for each record that is the same on both sides, with its offset on each. */
  interface MatchListener {
    void found(long oldOffset, long newOffset);
  }

  PartitionCopy(
      TopicPartition partition, StoredRecords source, TargetReader.PartitionRecords copy) {
    this.partition = partition;
    this.source = source;
    this.copy = copy;
  }

  /** Sends what the copy lacks, and says how many records it had already. */
  long complete(TargetWriter writer) throws IOException {
    long present = comparePrefix((oldOffset, newOffset) -> {});
    for (RecordCursor record = source.next(); record != null; record = source.next()) {
      writer.send(convert(record), record.bodyLength() + RECORD_OVERHEAD);
    }
    return present;
  }

  /** Fails unless both sides have the same records, and says how many those are. */
  long verify(MatchListener match) throws IOException {
    long count = comparePrefix(match);
    if (source.next() != null) {
      throw differs("it ends after " + count + " records");
    }
    return count;
  }

  private long comparePrefix(MatchListener match) throws IOException {
    long count = 0;
    for (var copied = copy.next(); copied != null; copied = copy.next(), count++) {
      RecordCursor record = source.next();
      if (record == null || !isSame(convert(record), copied)) {
        throw differs("the record at its offset " + copied.offset() + " is not from there");
      }
      match.found(record.offset(), copied.offset());
    }
    return count;
  }

  private ProducerRecord<byte[], byte[]> convert(RecordCursor from) {
    var record =
        new ProducerRecord<>(
            partition.topic(),
            partition.partition(),
            from.timestamp(),
            field(from, from.keyStart(), from.keyLength()),
            field(from, from.valueStart(), from.valueLength()));
    while (from.nextHeader()) {
      record
          .headers()
          .add(
              new String(from.bytes(), from.headerKeyStart(), from.headerKeyLength(), UTF_8),
              field(from, from.headerValueStart(), from.headerValueLength()));
    }
    return record;
  }

  private static byte @Nullable [] field(RecordCursor record, int start, int length) {
    return length < 0 ? null : Arrays.copyOfRange(record.bytes(), start, start + length);
  }

  private static boolean isSame(
      ProducerRecord<byte[], byte[]> wanted, ConsumerRecord<byte[], byte[]> found) {
    return wanted.timestamp() == found.timestamp()
        && Arrays.equals(wanted.key(), found.key())
        && Arrays.equals(wanted.value(), found.value())
        && Arrays.equals(wanted.headers().toArray(), found.headers().toArray());
  }

  private MigrationException differs(String how) {
    return new MigrationException(
        "Partition %s in the cluster differs from the directory: %s. Stop whatever else uses topic '%s', delete it from the cluster, and run this again."
            .formatted(partition, how, partition.topic()));
  }
}
