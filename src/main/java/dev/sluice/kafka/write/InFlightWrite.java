package dev.sluice.kafka.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.NewRecords;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.RefusalFacts.PartlyWritten;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.WrittenOffsets;
import dev.sluice.engine.WrittenOffsets.RecordResult;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.record.VarintReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * One write on its way through a Kafka producer. It collects the offset or the failure of each
 * record.
 */
public final class InFlightWrite {
  private static final long UNCONFIRMED = -1;

  private final Write write;
  private final long[] offsets;
  private final CompletableFuture<WrittenOffsets> result = new CompletableFuture<>();
  private final AtomicInteger unanswered;
  private volatile @Nullable Exception firstFailure;
  private volatile boolean inDoubt;

  InFlightWrite(Write write) {
    this.write = write;
    this.offsets = new long[write.records().count()];
    this.unanswered = new AtomicInteger(offsets.length + 1);
    Arrays.fill(offsets, UNCONFIRMED);
  }

  /**
   * Hands the records to a producer, which may block, and stops at the first failure. The future
   * completes once each record that was handed over is acknowledged or has failed, and fails with
   * the first of Kafka's exceptions.
   */
  public static CompletableFuture<WrittenOffsets> start(
      Producer<byte[], byte[]> producer, Write write) {
    var sending = new InFlightWrite(write);
    sending.sendAll(producer);
    return sending.result;
  }

  CompletableFuture<WrittenOffsets> result() {
    return result;
  }

  /** Returns whether the producer can be used again. */
  boolean sendAll(Producer<byte[], byte[]> producer) {
    Long arrival = System.currentTimeMillis();
    var body = new VarintReader();
    int sent = 0;
    try {
      for (; sent < offsets.length && firstFailure == null; sent++) {
        int index = sent;
        var unused = producer.send(decode(index, body, arrival), (at, e) -> answered(index, at, e));
      }
      return true;
    } catch (KafkaException | IllegalStateException e) { // The second is a closed producer's.
      fail(new KafkaException(e));
      return false;
    } finally {
      countDown(offsets.length - sent + 1);
    }
  }

  /**
   * The error for a write that failed. Its outcome is unknown unless no record can have been
   * written.
   */
  SluiceException refusal(Throwable failure) {
    SluiceException cause = KafkaFailures.of(failure);
    boolean allAnswered = unanswered.get() == 0;
    if (allAnswered && !inDoubt && Arrays.stream(offsets).allMatch(each -> each == UNCONFIRMED)) {
      return cause;
    }
    var entries = new ArrayList<RecordResult>(offsets.length);
    for (int i = 0; i < offsets.length; i++) {
      long offset = offsets[i];
      entries.add(
          new RecordResult(write.records().partition(i), offset == UNCONFIRMED ? null : offset));
    }
    boolean fitsAnyOutcome =
        cause.code().unavailable() || cause.code() == ErrorCode.TOPIC_NOT_FOUND;
    ErrorCode code = fitsAnyOutcome ? cause.code() : ErrorCode.ENGINE_UNAVAILABLE;
    return code.because(cause.detail()).outcomeUnknown().with(new PartlyWritten(entries));
  }

  private ProducerRecord<byte[], byte[]> decode(int index, VarintReader body, Long arrival) {
    NewRecords records = write.records();
    int start = records.bodyStart(index);
    body.on(records.bodies(), start, start + records.bodyLength(index));
    long given = records.timestamp(index);
    Long timestamp = given == NewRecords.NO_TIMESTAMP ? arrival : Long.valueOf(given);
    byte[] key = field(body);
    byte[] value = field(body);
    var record =
        new ProducerRecord<>(write.topic().name(), records.partition(index), timestamp, key, value);
    for (int headers = body.readCount(); headers > 0; headers--) {
      record.headers().add(new String(requireNonNull(field(body)), UTF_8), field(body));
    }
    return record;
  }

  private static byte @Nullable [] field(VarintReader body) {
    int length = body.skipBytes();
    int end = body.position();
    return length < 0 ? null : Arrays.copyOfRange(body.bytes(), end - length, end);
  }

  private void answered(int index, RecordMetadata place, @Nullable Exception failure) {
    if (failure != null) {
      fail(failure instanceof KafkaException ? failure : new KafkaException(failure));
    } else if (place.hasOffset()) {
      offsets[index] = place.offset();
    } else {
      fail(new KafkaException("A record was written, and its offset is not known"));
    }
    countDown(1);
  }

  private synchronized void fail(Exception failure) {
    if (firstFailure == null) {
      firstFailure = failure;
    }
    inDoubt |= !KafkaFailures.precludesWrite(failure);
  }

  private void countDown(int answers) {
    if (unanswered.addAndGet(-answers) == 0) {
      Exception failure = firstFailure;
      if (failure == null) {
        result.complete(new WrittenOffsets(offsets.length, write.records()::partition, offsets));
      } else {
        result.completeExceptionally(failure);
      }
    }
  }
}
