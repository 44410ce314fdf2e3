package dev.sluice.kafka.groups;

import dev.sluice.coordinator.rows.RowReader;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.client.RowVersion;
import dev.sluice.memory.StateMemory;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Each shard's owner and each group's summary, kept in memory by a thread that follows their topic.
 *
 * <p>It reads uncommitted, so that a dead owner's open transaction cannot hide its successor. What
 * an aborted one wrote stands only until the shard's next owner has loaded it.
 */
final class ShardDirectory implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ShardDirectory.class);
  private static final Duration PAUSE = Duration.ofMillis(500);

  private static final int SUMMARY_BYTES = 120;
  private static final int TOPIC_ID_BYTES = 36;

  private final GroupClients cluster;
  private final StateMemory memory;
  private final TopicPartition partition;
  private final Runnable onClaim;
  private final Map<Integer, ShardClaim> claims = new ConcurrentHashMap<>();
  private final ConcurrentNavigableMap<String, Groups.GroupListing> groups =
      new ConcurrentSkipListMap<>();

  private @Nullable Thread follower; // Guarded by this, like the next two.
  private long position;
  private @Nullable SluiceException fault;
  private volatile boolean closed;
  private volatile boolean caughtUpOnce;

  /**
   * A replica's word that it owns a shard.
   *
   * @param offset higher for a later claim, since a fenced owner cannot write after its successor
   */
  record ShardClaim(String url, long offset) {}

  /** It starts to follow when first asked, and then tells the listener of each claim. */
  ShardDirectory(GroupClients cluster, StateMemory memory, Runnable onClaim) {
    this.cluster = cluster;
    this.memory = memory;
    this.onClaim = onClaim;
    partition = new TopicPartition(cluster.layout().directoryTopic, 0);
  }

  /** The latest that has been read, or null if the shard is free. */
  @Nullable ShardClaim claimOn(int shard) {
    if (!caughtUpOnce) {
      catchUp();
    }
    return claims.get(shard);
  }

  Collection<Groups.GroupListing> groupsAfter(@Nullable String name) {
    return (name == null ? groups : groups.tailMap(name, false)).values();
  }

  /** Returns once all that any replica has written so far has been read. */
  void catchUp() {
    cluster.health().requireReachable();
    cluster.ensureTopics();
    awaitPosition(cluster.highWatermark(partition));
    caughtUpOnce = true;
  }

  @Override
  public synchronized void close() {
    closed = true;
    fault = Refusals.shuttingDown();
    notifyAll();
    if (follower != null) {
      follower.interrupt();
    }
  }

  private synchronized void awaitPosition(long end) {
    if (follower == null && !closed) {
      follower = GroupClients.threads("directory").newThread(this::follow);
      follower.start();
    }
    long deadline = System.nanoTime() + KafkaClients.CALL_TIMEOUT.toNanos();
    while (position < end) {
      long left = deadline - System.nanoTime();
      if (fault != null) {
        throw fault;
      }
      if (left <= 0) {
        throw ErrorCode.ENGINE_UNAVAILABLE.because(
            "Kafka did not deliver the topic "
                + partition.topic()
                + " in time. Try again shortly.");
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw Refusals.shuttingDown();
      }
    }
  }

  private void follow() {
    while (!closed) {
      try {
        readOn();
      } catch (KafkaException | SluiceException e) {
        fail(KafkaFailures.of(e));
        LockSupport.parkNanos(PAUSE.toNanos());
      }
    }
  }

  private void readOn() {
    var reader = cluster.reader(partition, "read_uncommitted", (int) PAUSE.toMillis());
    try {
      reader.seek(partition, position());
      while (!closed) {
        reader.poll(PAUSE).forEach(this::apply);
        advance(reader.position(partition));
      }
    } finally {
      Thread.interrupted(); // Or closing would fail.
      GroupClients.discard(reader);
    }
  }

  private void apply(ConsumerRecord<byte[], byte[]> entry) {
    RowReader key = ShardLayout.readKey(entry.key());
    byte[] value = entry.value();
    switch (key.getByte()) {
      case ShardLayout.OWNER -> {
        int shard = key.getInt();
        if (value == null) {
          claims.remove(shard);
        } else {
          claims.put(shard, new ShardClaim(ShardLayout.readOwner(value), entry.offset()));
          onClaim.run();
        }
      }
      case ShardLayout.SUMMARY -> applySummary(key.getString(), value);
      default -> throw RowVersion.unknownRecord();
    }
  }

  private void applySummary(String name, byte @Nullable [] value) {
    Groups.GroupListing summary = value == null ? null : ShardLayout.readSummary(name, value);
    Groups.GroupListing old = summary == null ? groups.remove(name) : groups.put(name, summary);
    memory.charge(heapBytesOf(summary) - heapBytesOf(old));
  }

  private static long heapBytesOf(Groups.@Nullable GroupListing summary) {
    if (summary == null) {
      return 0;
    }
    Groups.ConsumedTopics reading = summary.reading();
    long topics = reading == null ? 0 : reading.topicIds().size();
    return SUMMARY_BYTES + 2 * StateMemory.sizeOf(summary.name()) + TOPIC_ID_BYTES * topics;
  }

  private synchronized long position() {
    return position;
  }

  private synchronized void advance(long next) {
    position = next;
    fault = closed ? fault : null;
    notifyAll();
  }

  private synchronized void fail(SluiceException refusal) {
    if (fault == null) {
      LOG.warn("Cannot read {}: {}", partition.topic(), refusal.detail());
      fault = refusal;
    }
    notifyAll();
  }
}
