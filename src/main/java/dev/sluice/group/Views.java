package dev.sluice.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Consumers.Position;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Groups.Progress;
import dev.sluice.engine.Groups.State;
import dev.sluice.engine.TopicPartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How consumers and groups appear in answers. Partitions are always sorted. */
final class Views {
  private final Parts parts;

  Views(Parts parts) {
    this.parts = parts;
  }

  static List<Position> positions(Member member) {
    return member.holdings.values().stream()
        .map(h -> new Position(h.slot.name, member.unplaced.contains(h) ? null : h.delivered))
        .sorted(Comparator.comparing(Position::partition))
        .toList();
  }

  static List<TopicPartition> revoking(Member member) {
    return member.revoking.isEmpty() ? List.of() : names(member.revoking);
  }

  static ConsumerOptions with(ConsumerOptions o, @Nullable String group, @Nullable Assignor a) {
    return new ConsumerOptions(
        group,
        o.name(),
        o.autoOffsetReset(),
        o.autoCommit(),
        o.autoCommitIntervalMs(),
        o.sessionTimeoutMs(),
        o.maxPollIntervalMs(),
        o.handoverTimeoutMs(),
        a,
        o.keyFormat(),
        o.valueFormat(),
        o.instance());
  }

  /** Only a poll shows a cursor that acknowledges. An instance's is for the server's own use. */
  Consumers.View consumer(Member member) {
    ConsumerOptions options = member.options;
    Assignor assignor =
        member.subscription != null
            ? parts.interests.assignor
            : Objects.requireNonNullElse(options.assignor(), Assignor.STICKY);
    return new Consumers.View(
        member.id,
        member.isInstance() ? member.cursors.newest() : member.cursors.acknowledged(),
        parts.rebalancer.generation,
        positions(member),
        with(options, options.group(), assignor),
        member.interest);
  }

  State state() {
    if (parts.roster.all().isEmpty()) {
      return State.EMPTY;
    }
    return parts.handover.isUnderWay() ? State.REBALANCING : State.STABLE;
  }

  Groups.Description group(String name) {
    var members = new ArrayList<Groups.Member>();
    var owners = new HashMap<Slot, String>();
    for (Member member : parts.roster.all()) {
      members.add(
          new Groups.Member(member.id, member.options.name(), names(member.holdings.values())));
      member.holdings.values().forEach(holding -> owners.putIfAbsent(holding.slot, member.id));
    }
    members.sort(Comparator.comparing(m -> Objects.requireNonNullElse(m.name(), m.id())));
    List<Progress> offsets =
        parts
            .topics
            .slots()
            .filter(slot -> slot.committed != null || slot.holders > 0)
            .map(slot -> progress(slot, owners.get(slot)))
            .sorted(Comparator.comparing(Progress::partition))
            .toList();
    long lag = offsets.stream().mapToLong(progress -> requireNonNull(progress.lag())).sum();
    return new Groups.Description(
        name,
        state(),
        parts.rebalancer.generation,
        lag,
        members,
        offsets,
        !parts.dormant.isEmpty());
  }

  /** The lag counts only offsets that can still be read. */
  private static Progress progress(Slot slot, @Nullable String owner) {
    Commit commit = slot.committed;
    long from = Math.max(slot.logStartOffset(), commit == null ? 0 : commit.offset());
    long end = slot.highWatermark();
    return commit == null
        ? new Progress(slot.name, null, null, end, end - from, owner)
        : new Progress(slot.name, commit.offset(), commit.metadata(), end, end - from, owner);
  }

  private static List<TopicPartition> names(Collection<Holding> holdings) {
    return holdings.stream().map(holding -> holding.slot.name).sorted().toList();
  }
}
