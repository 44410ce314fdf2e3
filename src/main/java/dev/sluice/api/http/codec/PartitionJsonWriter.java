package dev.sluice.api.http.codec;

import dev.sluice.engine.Consumers;
import dev.sluice.engine.TopicPartition;

/**
 * The small JSON objects that name a partition. A topic's name has nothing that JSON would escape.
 */
public final class PartitionJsonWriter {
  private PartitionJsonWriter() {}

  public static String of(TopicPartition partition) {
    return opening(partition) + "}";
  }

  public static String of(Consumers.Position position) {
    return opening(position.partition()) + ",\"position\":" + position.position() + "}";
  }

  public static String of(Consumers.Skipped skipped) {
    return move(skipped.partition(), skipped.from(), skipped.to());
  }

  public static String of(Consumers.PositionReset reset) {
    return move(reset.partition(), reset.from(), reset.to());
  }

  private static String move(TopicPartition partition, long from, long to) {
    return opening(partition) + ",\"from\":" + from + ",\"to\":" + to + "}";
  }

  /** An object that is still open, after its topic and its partition. */
  static String opening(TopicPartition partition) {
    return "{\"topic\":\"" + partition.topic() + "\",\"partition\":" + partition.partition();
  }
}
