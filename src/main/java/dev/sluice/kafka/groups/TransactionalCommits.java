package dev.sluice.kafka.groups;

import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Producers.CursorCommit;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Puts a consumer's commit into a producer's Kafka transaction. Every call may block for a few
 * seconds, and fails with a refusal from the catalogue. In this order:
 *
 * <pre>
 * OwnedShard shard = commits.shardOf(consumer);
 * // take the producer over, whose client the claim may have fenced, and check the sequence
 * shard.check(commit);
 * // begin the transaction, send the records and flush
 * try (var pending = shard.addToTransaction(commit, transactionalId, client)) {
 *   // send pending.rows() and the receipt, and commit the transaction
 *   pending.committed();
 * }
 * </pre>
 */
public interface TransactionalCommits {
  /**
   * A consumer's shard, which this replica claims if nobody else owns it. Otherwise it refuses with
   * {@link dev.sluice.engine.Refusals#ownedBy}. The consumer need not exist, so that a repeated
   * request can still get its original response.
   */
  OwnedShard shardOf(String consumer);

  /** A shard under one claim. Once the replica has lost that claim, every call is refused. */
  interface OwnedShard {
    /** Refuses a cursor that {@link #addToTransaction} would refuse now, and changes nothing. */
    void check(CursorCommit commit);

    /**
     * Checks the cursor, moves the group's offsets, and waits for the shard's earlier writes. After
     * a refusal the transaction must be aborted. The shard's later writes wait for the result. The
     * first call for a client also records that the shard's next owner must fence its id.
     *
     * @param client has finished {@code initTransactions}, and is told from others by identity
     */
    PendingOffsetCommit addToTransaction(
        CursorCommit commit, String transactionalId, Object client);
  }

  /** A commit that waits for its transaction. */
  interface PendingOffsetCommit extends AutoCloseable {
    List<PartitionOffset> offsets();

    /** What the transaction must send. */
    List<ProducerRecord<byte[], byte[]>> rows();

    /** Says that Kafka has confirmed the transaction. */
    void committed();

    /** Without {@link #committed}, the shard is dropped, to be loaded again from what is stored. */
    @Override
    void close();
  }
}
