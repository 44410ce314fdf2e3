package dev.sluice.cli.migrate;

import static java.util.Objects.requireNonNullElse;

import dev.sluice.coordinator.rows.OffsetRow;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Translates the offsets that groups have committed in one topic. Each becomes the new offset of
 * the record that its group would have read next.
 */
final class OffsetTranslator {
  private final Map<Integer, Queue<OffsetRow>> waiting = new HashMap<>();
  private final Map<String, Map<TopicPartition, OffsetAndMetadata>> translated = new TreeMap<>();

  OffsetTranslator(List<OffsetRow> rows) {
    for (OffsetRow row : rows) {
      waiting
          .computeIfAbsent(
              row.partition(),
              p -> new PriorityQueue<>(Comparator.comparingLong(OffsetRow::offset)))
          .add(row);
    }
  }

  /**
   * Call it for each record of a partition in order, and last with {@code Long.MAX_VALUE} and the
   * copy's end.
   */
  void onRecord(TopicPartition partition, long oldOffset, long newOffset) {
    Queue<OffsetRow> rows = waiting.get(partition.partition());
    while (rows != null && !rows.isEmpty() && rows.element().offset() <= oldOffset) {
      OffsetRow row = rows.remove();
      translated
          .computeIfAbsent(row.group(), group -> new HashMap<>())
          .put(partition, new OffsetAndMetadata(newOffset, requireNonNullElse(row.metadata(), "")));
    }
  }

  Map<String, Map<TopicPartition, OffsetAndMetadata>> byGroup() {
    return translated;
  }
}
