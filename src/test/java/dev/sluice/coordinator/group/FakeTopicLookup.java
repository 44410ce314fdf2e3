package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.coordinator.machine.TopicLookup;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.TopicPartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Topics that have offsets but no records. */
final class FakeTopicLookup implements TopicLookup {
  private final Map<String, FakeTopicLog> topics = new TreeMap<>();
  private List<FakePartition> everyPartition = List.of();
  private final Set<UUID> hidden = new HashSet<>();
  private long sequence;

  /** Creates a topic, or grows it, to this many partitions. */
  void grow(String name, int count) {
    sequence++;
    FakeTopicLog old = topics.get(name);
    var partitions = new ArrayList<>(old == null ? List.of() : old.partitions());
    UUID id = old == null ? new UUID(0, sequence) : old.id();
    while (partitions.size() < count) {
      int number = partitions.size();
      partitions.add(
          new FakePartition(
              new PartitionId(id, number), new TopicPartition(name, number), sequence));
    }
    topics.put(name, new FakeTopicLog(id, name, partitions));
    listPartitions();
  }

  void delete(String name) {
    topics.remove(name);
    listPartitions();
  }

  /** Shows what a lagging broker might under a name, and returns what was there. */
  @Nullable FakeTopicLog showInstead(String name, @Nullable FakeTopicLog log) {
    FakeTopicLog before = log == null ? topics.remove(name) : topics.put(name, log);
    if (before != null) {
      hidden.add(before.id());
    }
    listPartitions();
    return before;
  }

  FakePartition partition(TopicPartition name) {
    return find(name.topic()).partitions().get(name.partition());
  }

  @Nullable FakePartition partition(PartitionId id) {
    FakeTopicLog log = find(id.topicId());
    return log == null ? null : log.partitions().get(id.partition());
  }

  List<FakePartition> partitions() {
    return everyPartition;
  }

  private void listPartitions() {
    everyPartition = all().stream().flatMap(log -> log.partitions().stream()).toList();
  }

  @Override
  public @Nullable FakeTopicLog find(String name) {
    return topics.get(name);
  }

  @Override
  public @Nullable FakeTopicLog find(UUID id) {
    for (FakeTopicLog log : all()) {
      if (log.id().equals(id)) {
        return log;
      }
    }
    return null;
  }

  @Override
  public Collection<FakeTopicLog> all() {
    return topics.values();
  }

  @Override
  public boolean isDeleted(UUID missing) {
    return !hidden.contains(missing);
  }

  @Override
  public long sequence() {
    return sequence;
  }

  static final class FakePartition {
    final PartitionId id;
    final TopicPartition name;
    final long created;
    long start;
    long end;

    FakePartition(PartitionId id, TopicPartition name, long created) {
      this.id = id;
      this.name = name;
      this.created = created;
    }

    RecordSlice read(long from, int maxRecords) {
      int count = (int) Math.min(maxRecords, end - from);
      return new RecordSlice(name, List.of(), from, from + count, count, count, end);
    }
  }

  record FakeTopicLog(UUID id, String name, List<FakePartition> partitions) implements TopicLog {
    @Override
    public int partitionCount() {
      return partitions.size();
    }

    @Override
    public long logStartOffset(int partition) {
      return partitions.get(partition).start;
    }

    @Override
    public long highWatermark(int partition) {
      return partitions.get(partition).end;
    }

    @Override
    public long createdSequence(int partition) {
      return partitions.get(partition).created;
    }
  }
}
