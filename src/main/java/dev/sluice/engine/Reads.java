package dev.sluice.engine;

import java.util.concurrent.CompletableFuture;

/** Reading partitions without a consumer. */
public interface Reads {
  /**
   * Reads from one partition. A read that waits for records holds no thread and no memory for them,
   * and cancelling the future ends the wait. The deadline counts from the end of that wait. Records
   * complete the future on a thread that may go on to render them.
   */
  CompletableFuture<RecordSlice> read(
      TopicPartition partition, OffsetQuery from, FetchOptions fetch);

  /** The offset that the query finds now. */
  CompletableFuture<Long> offsetOf(TopicPartition partition, OffsetQuery place);

  /**
   * Calls {@code onChange} whenever the partition has new records to read, and when it is deleted.
   * The call comes on an engine thread, and must neither block nor call the engine.
   */
  Watch watch(Topic topic, int partition, Runnable onChange);

  /** A registered listener. Closing removes it. */
  interface Watch extends AutoCloseable {
    @Override
    void close();
  }
}
