package dev.sluice.kafka.groups;

import dev.sluice.engine.ErrorCode;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Reads a shard whose former owner has been fenced, so that nothing can be added behind it. */
final class ShardLoader {
  /** Short, since a fetch that an open transaction holds up is the cue to fence it. */
  private static final Duration WAIT = Duration.ofMillis(25);

  private ShardLoader() {}

  /**
   * An id is enrolled before its transaction writes here. So even a read that such a transaction
   * holds up has seen the id, and can end the transaction.
   */
  static ShardRows load(GroupClients cluster, int shard) {
    var partition = new TopicPartition(cluster.layout().groupsTopic, shard);
    var rows = new ShardRows();
    long end = cluster.highWatermark(partition);
    if (end == 0) {
      return rows;
    }
    var fenced = new HashSet<String>();
    var reader = cluster.reader(partition, "read_committed", (int) WAIT.toMillis());
    try {
      long position = reader.position(partition);
      long movedAt = System.nanoTime();
      while (position < end || !fenced.containsAll(rows.enrolled())) {
        long before = position;
        if (position < end) {
          reader.poll(WAIT).forEach(entry -> rows.apply(entry.key(), entry.value()));
          position = reader.position(partition);
        }
        if (position > before) {
          movedAt = System.nanoTime();
        } else if (fence(cluster, rows.enrolled(), fenced)) {
          end = cluster.highWatermark(partition);
        } else if (System.nanoTime() - movedAt > KafkaClients.CALL_TIMEOUT.toNanos()) {
          throw ErrorCode.ENGINE_UNAVAILABLE.because(
              "Kafka did not deliver " + partition + " in time. Try again shortly.");
        }
      }
      return rows;
    } finally {
      GroupClients.discard(reader);
    }
  }

  /** Returns whether any id was left to fence. */
  private static boolean fence(GroupClients cluster, Set<String> enrolled, Set<String> fenced) {
    List<String> ids = enrolled.stream().filter(id -> !fenced.contains(id)).toList();
    if (!ids.isEmpty()) {
      KafkaFailures.await(cluster.admin().fenceProducers(ids).all());
    }
    return fenced.addAll(ids);
  }
}
