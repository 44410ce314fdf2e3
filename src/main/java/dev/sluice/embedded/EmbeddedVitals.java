package dev.sluice.embedded;

import dev.sluice.coordinator.Coordinator;
import dev.sluice.embedded.platform.EmbeddedOptions;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.EngineStats;
import dev.sluice.engine.SluiceException;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The statistics of one node, whose partitions have one replica and always a leader. */
final class EmbeddedVitals implements EngineStats {
  private final JournaledStorage storage;
  private final Coordinator coordinator;
  private final EmbeddedOptions options;

  EmbeddedVitals(JournaledStorage storage, Coordinator coordinator, EmbeddedOptions options) {
    this.storage = storage;
    this.coordinator = coordinator;
    this.options = options;
  }

  @Override
  public ConsumerStats consumerStats() {
    return coordinator.counters().consumerStats();
  }

  @Override
  public List<TopicState> topics() {
    return storage.catalog().all().stream().map(EmbeddedVitals::stateOf).toList();
  }

  @Override
  public GroupStates groups(int limit) {
    return new GroupStates(
        coordinator.counters().groupCount(),
        SluiceException.await(coordinator.groups().list(null, limit)).items().stream()
            .flatMap(summary -> coordinator.describeFromMemory(summary.name()).stream())
            .map(group -> new GroupState(group.name(), group.members().size(), group.lag()))
            .toList());
  }

  @Override
  public DiskSpace space() {
    File directory = options.dataDir().toFile();
    return new DiskSpace(
        directory.getTotalSpace(), directory.getUsableSpace(), options.minFreeBytes());
  }

  @Override
  public void onSync(Consumer<Duration> listener) {
    storage.onSync(listener);
  }

  private static TopicState stateOf(OpenTopic open) {
    int partitions = open.topic().partitionCount();
    long size = IntStream.range(0, partitions).mapToLong(p -> open.log(p).sizeBytes()).sum();
    return new TopicState(open.topic().name(), partitions, 0, 0, size);
  }
}
