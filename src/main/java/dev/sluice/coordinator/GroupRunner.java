package dev.sluice.coordinator;

import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.group.ConsumerGroup;
import dev.sluice.coordinator.group.GroupEffect;
import dev.sluice.coordinator.rows.RowEdits;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Runs one consumer group: its effects become rows, watches on partitions and woken polls. */
final class GroupRunner extends MachineRunner<ConsumerGroup, GroupEffect> {
  private final ConsumerGroup group;
  private final GroupRegistry registry;
  private final AwaitedTopicIndex.GroupTopicLookup topics;
  private int countedGeneration;

  GroupRunner(@Nullable String name, LongSupplier nonces, GroupRegistry registry) {
    super(registry.clock, registry.writer, registry.deadline);
    this.topics = registry.awaitedTopics.new GroupTopicLookup(this);
    this.group = new ConsumerGroup(name, topics, nonces, registry.counters.memory);
    this.registry = registry;
  }

  @Nullable String name() {
    return group.name();
  }

  @Override
  ConsumerGroup machine() {
    return group;
  }

  /** A saved group is a barrier, since no response may show a generation before it is durable. */
  @Override
  boolean carryOut(List<GroupEffect> effects, RowEdits rows) {
    boolean groupSaved = false;
    boolean membersChanged = false;
    for (GroupEffect effect : effects) {
      GroupRowMapper.write(group.name(), effect, rows);
      updateSessions(effect, rows);
      membersChanged |=
          effect instanceof GroupEffect.SaveConsumer || effect instanceof GroupEffect.EndConsumer;
      if (effect instanceof GroupEffect.SaveGroup save) {
        groupSaved = true;
        countRebalance(save.generation());
      }
    }
    String name = group.name();
    if (name != null && !rows.isEmpty()) {
      registry.writer.summarize(name, group.views.listing());
    }
    topics.prune(group, membersChanged);
    return groupSaved;
  }

  @Override
  void onRetired() {
    topics.close();
    registry.drop(this);
  }

  @Override
  public String toString() {
    return "group " + group.name();
  }

  /** A group is also saved when it is first stored, with the generation that it has by then. */
  private void countRebalance(int generation) {
    if (generation != countedGeneration && group.name() != null) {
      countedGeneration = generation;
      registry.counters.rebalances.incrementAndGet();
    }
  }

  private void updateSessions(GroupEffect effect, RowEdits rows) {
    if (effect instanceof GroupEffect.WakePoll wake) {
      wakePollOf(registry.find(wake.consumer()));
    } else if (effect instanceof GroupEffect.WatchPartition watch) {
      ReadableTopic topic = registry.topics.find(watch.partition().topicId());
      if (topic != null) {
        requireNonNull(registry.find(watch.consumer())).watch(watch.partition(), topic);
      }
    } else if (effect instanceof GroupEffect.UnwatchPartition unwatch) {
      requireNonNull(registry.find(unwatch.consumer())).unwatch(unwatch.partition());
    } else if (effect instanceof GroupEffect.EndConsumer end) {
      wakePollOf(registry.end(end.consumer(), end.eviction(), rows));
    }
  }

  private void wakePollOf(@Nullable ConsumerSession session) {
    PendingPoll poll = session == null ? null : session.poll();
    if (poll != null) {
      afterUnlock(poll::wake);
    }
  }
}
