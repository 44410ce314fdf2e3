package dev.sluice.kafka.client;

import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows an internal topic of one partition: a thread of its own hands each row to a callback,
 * from the start and then as rows arrive. The first wait creates the topic and starts the thread.
 *
 * <p>The callback runs with no lock held, and must not wait for this follower. If it refuses a row,
 * the row is offered again after a pause, and until then waits fail with that refusal.
 */
public final class CompactedTopicFollower implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CompactedTopicFollower.class);
  private static final Duration PAUSE = Duration.ofMillis(500);

  private final KafkaCluster cluster;
  private final InternalTopic topic;
  private final TopicPartition partition;
  private final CompactedTopicReader reader;
  private volatile boolean closed;

  // Guarded by this.
  private boolean started;
  private long position;
  private @Nullable SluiceException fault;

  public CompactedTopicFollower(
      KafkaCluster cluster,
      InternalTopic topic,
      IsolationLevel isolation,
      Consumer<ConsumerRecord<byte[], byte[]>> onRow) {
    this.cluster = cluster;
    this.topic = topic;
    this.partition = new TopicPartition(cluster.clients().internalTopics().name(topic), 0);
    this.reader = new CompactedTopicReader(cluster.clients(), partition, isolation, PAUSE, onRow);
  }

  /** Blocks until the callback has had every row that any replica wrote before this call. */
  public void catchUp() {
    catchUp(IsolationLevel.READ_UNCOMMITTED);
  }

  /** The same, but {@code READ_COMMITTED} stops at an open transaction and does not wait for it. */
  public void catchUp(IsolationLevel end) {
    cluster.health().requireReachable();
    cluster.clients().internalTopics().ensure(topic);
    awaitOffset(cluster.internalEndOffset(partition, end));
  }

  /**
   * Blocks until the callback has had every row below an offset, for {@link
   * KafkaClients#CALL_TIMEOUT} at most. To see a row that you wrote, pass its offset plus one.
   */
  public void awaitOffset(long end) {
    cluster.clients().internalTopics().ensure(topic);
    CallDeadline deadline = CallDeadline.after(KafkaClients.CALL_TIMEOUT);
    synchronized (this) {
      if (!started) {
        started = true;
        BackgroundTasks.start("kafka-" + topic.purpose(), this::follow);
      }
      while (position < end) {
        if (closed) {
          throw Refusals.shuttingDown();
        }
        if (fault != null || deadline.hasPassed()) {
          throw fault != null ? fault : reader.timedOut();
        }
        deadline.waitOn(this);
      }
    }
  }

  /** Fails the waits. The thread ends with the poll that is under way. */
  @Override
  public synchronized void close() {
    closed = true;
    notifyAll();
  }

  private void follow() {
    try (reader) {
      while (!closed) {
        try {
          advance(reader.poll());
        } catch (SluiceException e) {
          fail(e);
          LockSupport.parkNanos(PAUSE.toNanos());
        }
      }
    }
  }

  private synchronized void advance(long next) {
    position = next;
    fault = null;
    notifyAll();
  }

  private synchronized void fail(SluiceException refusal) {
    if (fault == null && !closed) {
      LOG.warn("Cannot read {}: {}", partition.topic(), refusal.detail());
      fault = refusal;
    }
    notifyAll();
  }
}
