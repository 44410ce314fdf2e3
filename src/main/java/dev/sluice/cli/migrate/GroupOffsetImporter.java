package dev.sluice.cli.migrate;

import dev.sluice.engine.Groups;
import dev.sluice.engine.OwnerReplica;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.KafkaEngine;
import dev.sluice.kafka.client.KafkaOptions;
import dev.sluice.kafka.client.KafkaTypes;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Stores translated commits in Sluice's own groups, where they never expire. To do so it runs the
 * Kafka engine like a replica, and gives up the shards that it took when it is closed.
 */
final class GroupOffsetImporter implements AutoCloseable {
  private final KafkaEngine engine;

  GroupOffsetImporter(KafkaOptions options) {
    engine = KafkaEngine.open(options);
  }

  /** Sets offsets of a group that has no members, and leaves its others as they are. */
  void commit(String group, Map<TopicPartition, OffsetAndMetadata> commits) {
    List<PartitionOffset> offsets = KafkaTypes.fromKafka(commits);
    try {
      reset(group, offsets);
    } catch (SluiceException e) {
      OwnerReplica owner = e.owner();
      if (owner == null) {
        throw e;
      }
      owner.takeOver();
      reset(group, offsets);
    }
  }

  @Override
  public void close() {
    engine.close();
  }

  private void reset(String group, List<PartitionOffset> offsets) {
    SluiceException.await(
        engine.groups().reset(group, new Groups.ResetTarget.ExactOffsets(offsets), false));
  }
}
