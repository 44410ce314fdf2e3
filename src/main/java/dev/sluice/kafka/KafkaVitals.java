package dev.sluice.kafka;

import dev.sluice.engine.EngineStats;
import dev.sluice.kafka.groups.KafkaCoordinator;
import dev.sluice.kafka.topics.KafkaTopics;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The cluster as this replica sees it. Disks and their syncs are for the brokers to report. */
record KafkaVitals(KafkaTopics cluster, KafkaCoordinator coordinator) implements EngineStats {
  @Override
  public ConsumerStats consumerStats() {
    return coordinator.membership();
  }

  @Override
  public List<TopicState> topics() {
    return cluster.states();
  }

  @Override
  public GroupStates groups(int limit) {
    return coordinator.states(limit);
  }

  @Override
  public @Nullable DiskSpace space() {
    return null;
  }

  @Override
  public void onSync(Consumer<Duration> listener) {}
}
