package dev.sluice.kafka.producers;

import dev.sluice.engine.Producers.Acks;
import dev.sluice.engine.Producers.Write;
import dev.sluice.kafka.client.ClusterHealth;
import dev.sluice.kafka.topics.TopicMetadataCache;
import java.util.List;

/** Tells a write that is in vain, which Kafka's client would retry until its time is up. */
record WritabilityCheck(ClusterHealth health, TopicMetadataCache catalog) {
  /** For before anything is sent. */
  void requireWritable(List<Write> writes) {
    for (Write write : writes) {
      catalog.get(write.topic().name()).requireWritable(write.records(), Acks.ALL);
    }
  }

  /** For records on their way. It asks the cluster nothing. */
  void requireDeliverable(List<Write> writes) {
    health.requireReachable();
    for (Write write : writes) {
      catalog.requireNotDeleted(write.topic());
      catalog
          .peek(write.topic().name())
          .ifPresent(topic -> topic.requireInSync(write.records(), Acks.ALL));
    }
  }
}
