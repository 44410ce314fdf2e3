package dev.sluice.engine;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Writing records, and the producers whose sequences make a retry harmless. {@link
 * ProducerSequence} has the rules.
 */
public interface Producers {
  /**
   * Writes records that the caller has validated against {@code write.topic()}. While the write
   * buffer is full it waits for room, for a bounded time. The future completes as {@code acks}
   * says, and with {@link Acks#NONE} it need not hold offsets.
   */
  CompletableFuture<WrittenOffsets> produce(Write write, Acks acks);

  /**
   * Opens a producer, once that is durable. A name that exists gets a higher epoch, which fences
   * its earlier holders, and the next sequence that it returns counts every write of theirs.
   *
   * @param name a legal name, or null for a producer with an id from {@link
   *     ProducerSequence#unnamedId}
   * @param idSuffix what such an id ends with
   */
  CompletableFuture<ProducerInfo> open(@Nullable String name, String idSuffix);

  default CompletableFuture<ProducerInfo> open(@Nullable String name) {
    return open(name, "");
  }

  /** A producer's durable state. */
  CompletableFuture<ProducerInfo> describe(String producer);

  /** Forgets a producer and its sequence. Its name never gets one of its epochs again. */
  CompletableFuture<Void> delete(String producer);

  /**
   * Writes records and commits a cursor, together or not at all. A produce with a sequence is a
   * transaction with one write and no commit.
   *
   * <p>The sequence is checked first, then the cursor, and a refusal uses up neither. A repeat gets
   * the first receipt, and waits for it if the original is still under way. It waits for room as
   * {@link #produce} does. The future completes once everything is durable and can be read.
   *
   * @param writes validated as for a produce. There may be none, a topic may come more than once,
   *     and a write may have no records
   */
  CompletableFuture<WriteReceipt> transact(
      SequencedRequest attempt, List<Write> writes, @Nullable CursorCommit commit);

  /**
   * Checks the sequence as {@link #transact} would, and writes nothing. It is for a request that
   * cannot be validated now, and yet may have been written earlier.
   *
   * @return the first receipt for a repeat, and nothing if the sequence is the next
   */
  CompletableFuture<Optional<WriteReceipt>> recall(SequencedRequest attempt);

  /** When a produce gets its response. */
  enum Acks {
    /** Once it is queued. */
    NONE,
    /** Once it would survive the end of this process. */
    LEADER,
    /** Once it is as durable as the engine can make it, and can be read. */
    ALL
  }

  /** Records for the topic whose partition count and settings they were checked against. */
  record Write(Topic topic, NewRecords records) {}

  /** A producer's id, which is its name if it has one, and what its next request must carry. */
  record ProducerInfo(String producer, long epoch, long nextSequence) {}

  /** What identifies a request that has a sequence. The epoch and the sequence are not negative. */
  record SequencedRequest(
      String producer, long epoch, long sequence, RequestFingerprint fingerprint) {}

  /** The cursor whose positions a transaction commits, if the caller may use its consumer. */
  record CursorCommit(String consumer, String cursor, ConsumerAuthorizer guard) {
    public CursorCommit(String consumer, String cursor) {
      this(consumer, cursor, ConsumerAuthorizer.NONE);
    }
  }

  /**
   * What a request with a sequence wrote.
   *
   * @param writes one for each of the request's, in its order
   * @param duplicate whether an earlier attempt did it
   */
  record WriteReceipt(
      List<WrittenOffsets> writes, List<PartitionOffset> committed, boolean duplicate) {
    public WriteReceipt asDuplicate() {
      return new WriteReceipt(writes, committed, true);
    }
  }
}
