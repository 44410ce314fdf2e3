package dev.sluice.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Reading partitions without a consumer. */
public interface Reads {
  /**
   * Reads from one partition. The future is already complete unless the read has to wait, and a
   * waiting read holds no thread. Cancelling the future ends the wait.
   *
   * @param resume runs the rest of a read that waited, and so whatever depends on its future; the
   *     records are therefore in memory only while a thread is there to send them
   */
  CompletableFuture<Slice> read(TopicPartition partition, Place from, Fetch fetch, Executor resume);

  /** The offset that a place stands for now. */
  long offsetOf(TopicPartition partition, Place place);

  /**
   * Calls {@code onChange} whenever the partition has new records to read, and when it is deleted.
   * The call comes on an engine thread, and must neither block nor call the engine.
   */
  Watch watch(TopicPartition partition, Runnable onChange);

  /** A standing request to be told of changes. */
  interface Watch extends AutoCloseable {
    @Override
    void close();
  }
}
