package dev.sluice.kafka.groups;

import dev.sluice.engine.SluiceException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Orders a shard's writes. The shard's own records gather in batches that keep only the last value
 * of each key, so the queue never outgrows the state. Rows that go into a producer's transaction
 * are an external write, which has its turn between those batches.
 *
 * <p>External writes run concurrently if they only move different consumers' offsets in different
 * partitions, since either can then fail without the other. The first failure is final, and fails
 * every write that is left. The queue's monitor guards all of it.
 */
final class ShardWriteQueue {
  private final Deque<QueuedWrite> waiting = new ArrayDeque<>();
  private final List<QueuedWrite> running = new ArrayList<>();
  private CompletableFuture<Void> last = CompletableFuture.completedFuture(null);
  private @Nullable SluiceException failure;

  /** Records that take effect together. */
  static final class QueuedWrite {
    /** Completes when it may be written. */
    final CompletableFuture<Void> turn = new CompletableFuture<>();

    /** Completes when it and all before it are durable. */
    final CompletableFuture<Void> durable;

    private final CompletableFuture<Void> written = new CompletableFuture<>();
    private final Map<ByteBuffer, ProducerRecord<byte[], byte[]>> records = new LinkedHashMap<>();
    private final boolean external;
    private final @Nullable String onlyOffsetsOf;

    private QueuedWrite(
        CompletableFuture<Void> before, boolean external, @Nullable String onlyOffsetsOf) {
      durable = CompletableFuture.allOf(before, written);
      this.external = external;
      this.onlyOffsetsOf = onlyOffsetsOf;
    }

    /** They no longer change once it has its turn. */
    List<ProducerRecord<byte[], byte[]>> records() {
      return List.copyOf(records.values());
    }

    private void add(Collection<ProducerRecord<byte[], byte[]>> more) {
      more.forEach(entry -> records.put(ByteBuffer.wrap(entry.key()), entry));
    }

    private boolean mayOverlap(QueuedWrite other) {
      return onlyOffsetsOf != null
          && other.onlyOffsetsOf != null
          && !onlyOffsetsOf.equals(other.onlyOffsetsOf)
          && Collections.disjoint(records.keySet(), other.records.keySet());
    }
  }

  /**
   * Queues records for the shard's own producer, without blocking. The future completes when they
   * and all before them are durable.
   */
  synchronized CompletableFuture<Void> add(Collection<ProducerRecord<byte[], byte[]>> records) {
    if (failure != null) {
      return CompletableFuture.failedFuture(failure);
    }
    if (!records.isEmpty()) {
      QueuedWrite tail = waiting.peekLast();
      (tail == null || tail.external ? append(false, null) : tail).add(records);
    }
    return last;
  }

  /**
   * Queues records that someone else will write in their turn, and then {@link #finish}.
   *
   * @param onlyOffsetsOf the consumer, if the records are nothing but its offsets
   */
  synchronized QueuedWrite addExternal(
      Collection<ProducerRecord<byte[], byte[]>> records, @Nullable String onlyOffsetsOf) {
    if (failure != null) {
      throw failure;
    }
    QueuedWrite entry = append(true, onlyOffsetsOf);
    entry.add(records);
    return entry;
  }

  /**
   * Lets external writes start in order until the next write is the shard's own, and returns that
   * one. Null after a failure.
   */
  synchronized @Nullable QueuedWrite awaitOwnTurn() throws InterruptedException {
    while (failure == null) {
      QueuedWrite next = waiting.peekFirst();
      if (next == null || !running.stream().allMatch(next::mayOverlap)) {
        wait();
        continue;
      }
      running.add(waiting.removeFirst());
      next.turn.complete(null);
      if (!next.external) {
        return next;
      }
    }
    return null;
  }

  synchronized void finish(QueuedWrite entry) {
    running.remove(entry);
    entry.written.complete(null);
    notifyAll();
  }

  /** Returns whether this is the first failure. */
  synchronized boolean fail(SluiceException refusal) {
    if (failure != null) {
      return false;
    }
    failure = refusal;
    running.addAll(waiting);
    for (QueuedWrite entry : running) {
      entry.turn.completeExceptionally(refusal);
      entry.written.completeExceptionally(refusal);
    }
    running.clear();
    waiting.clear();
    notifyAll();
    return true;
  }

  synchronized boolean hasFailed() {
    return failure != null;
  }

  private QueuedWrite append(boolean external, @Nullable String onlyOffsetsOf) {
    var entry = new QueuedWrite(last, external, onlyOffsetsOf);
    last = entry.durable;
    waiting.addLast(entry);
    notifyAll();
    return entry;
  }
}
