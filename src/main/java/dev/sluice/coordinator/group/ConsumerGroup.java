package dev.sluice.coordinator.group;

import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.coordinator.machine.StateMachine;
import dev.sluice.coordinator.machine.TopicLookup;
import dev.sluice.engine.ConsumerAuthorizer;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Behavior;
import dev.sluice.engine.Consumers.Committed;
import dev.sluice.engine.Consumers.ConsumerInfo;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Consumers.Heartbeat;
import dev.sluice.engine.Groups;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.memory.StateMemory;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One consumer group. A consumer that names no group lives alone in one without a name.
 *
 * <p>Every call first does what is overdue, so a late timer extends no deadline.
 */
public final class ConsumerGroup implements StateMachine<GroupEffect> {
  private final @Nullable String name;
  private final LongSupplier nonces;
  private final GroupContext parts;
  private final MembershipHandler membership;
  private final PollHandler polling;
  private final CommitHandler commits;
  private final SeekHandler seeks;
  private final OffsetResets groupOffsets;
  private final GroupDescriber views;
  private final MemoryEstimator growth;
  private boolean stored;

  /**
   * A group that does not {@link #exists exist} yet.
   *
   * @param nonces random numbers, which keep cursors from being reused
   */
  public ConsumerGroup(
      @Nullable String name, TopicLookup logs, LongSupplier nonces, StateMemory memory) {
    this.name = name;
    this.nonces = nonces;
    parts = new GroupContext(logs, memory);
    parts.memory.charge(GroupMemory.GROUP_BYTES + StateMemory.sizeOf(name));
    growth = new MemoryEstimator(parts);
    membership = new MembershipHandler(parts);
    polling = new PollHandler(parts);
    commits = new CommitHandler(parts);
    seeks = new SeekHandler(parts, polling);
    groupOffsets = new OffsetResets(parts);
    views = new GroupDescriber(parts);
  }

  /** The group that a consumer with these options and this interest belongs in, if any. */
  public static @Nullable String nameFor(ConsumerOptions options, Subscription interest) {
    return options.group() == null && SharedSubscription.isShared(interest)
        ? ConsumerOptions.DEFAULT_GROUP
        : options.group();
  }

  /** Fills a new group with what was stored before a restart. */
  public void restore(SavedGroup saved, long now) {
    stored = name != null;
    new GroupRestorer(parts, membership).from(saved, nonces, now);
  }

  @Override
  public void close() {
    parts.memory.releaseAll();
  }

  /** The heap that it would need if the topic of this name gained so many partitions. */
  public long bytesToFollow(String topic, int addedPartitions) {
    return growth.ofFollowing(topic, addedPartitions);
  }

  /** With {@link #hasPattern}, the only topics whose creation it must be told of. */
  public Set<String> namedTopics() {
    return parts.subscriptions.namedTopics();
  }

  public boolean hasPattern() {
    return parts.subscriptions.hasPattern();
  }

  public @Nullable String name() {
    return name;
  }

  /** False before the first join or reset, and after deletion: the group can then be dropped. */
  @Override
  public boolean exists() {
    return stored || !parts.members.all().isEmpty();
  }

  public boolean hasMemberNamed(@Nullable String memberName) {
    return parts.members.named(memberName) != null;
  }

  /** The id of the member that is addressed by this name. It is no heartbeat. */
  public String idOfNamed(String memberName) {
    Member member = parts.members.named(memberName);
    if (member == null || !member.options.has(Behavior.ADDRESSED_BY_NAME)) {
      throw GroupRefusals.consumerNotFound(memberName);
    }
    return member.id;
  }

  /** Has the guard judge a consumer, if there is one with that id. It is no heartbeat. */
  public void authorizeUse(String id, ConsumerAuthorizer guard) {
    authorizeUse(parts.members.find(id), guard);
  }

  /** Has the guard judge the member that a newcomer with that name would replace. */
  public void authorizeReplacing(@Nullable String memberName, ConsumerAuthorizer guard) {
    authorizeUse(parts.members.named(memberName), guard);
  }

  @Override
  public List<GroupEffect> drain() {
    if (parts.readTopics.flush() && stored) {
      parts.rebalancer.saveGroup();
    }
    return parts.effects.drain();
  }

  @Override
  public long nextDeadline() {
    return parts.deadlines.next();
  }

  /** Evicts members, and ends handovers, whose time is up. */
  @Override
  public void tick(long now) {
    if (nextDeadline() <= now) {
      membership.expire(now);
    }
  }

  /** Takes note that topics of these names were created, grown or deleted. */
  public void topicsChanged(Collection<String> names, long now) {
    tick(now);
    new TopicChangeHandler(parts, membership).apply(names, now);
  }

  /** Takes note that a watched partition has grown. It is passed over in polls until then. */
  public void recordsArrived(String id, PartitionId partition) {
    Member member = parts.members.find(id);
    AssignedPartition holding = member == null ? null : member.assigned.get(partition);
    if (holding != null && !holding.member.unpositioned.contains(holding)) {
      holding.member.ready.add(holding);
    }
  }

  public ConsumerInfo join(String id, ConsumerOptions options, Subscription interest, long now) {
    return admit(id, options, new MemberCursors(nonces.getAsLong()), interest, now);
  }

  /** Keeps a new consumer from eviction while it is being stored, until {@link #startTimeouts}. */
  public void suspendTimeouts(String id) {
    requireNonNull(parts.members.find(id)).timeoutsSuspended = true;
  }

  /** Gives a new consumer its full timeouts, unless it has been replaced meanwhile. */
  public void startTimeouts(String id, long now) {
    Member member = parts.members.find(id);
    if (member != null) {
      member.timeoutsSuspended = false;
      member.lastRequestAt = now;
      member.lastPollAt = now;
      parts.deadlines.review(member);
    }
  }

  /** Subscribes a consumer that had no group, and so moves it here for good. Its cursor holds. */
  public ConsumerInfo subscribeFrom(
      ConsumerGroup nameless, String id, Subscription interest, long now) {
    Member member = nameless.heardFrom(id, now);
    if (member.subscription instanceof Subscription.Manual) {
      throw GroupRefusals.mixedOnConsumer();
    }
    ConsumerInfo view = admit(id, member.options, member.cursors, interest, now);
    nameless.parts.members.remove(member);
    nameless.parts.deadlines.remove(member);
    member.poll = null;
    return view;
  }

  /** Replaces a consumer's interest. Partitions that it no longer wants leave it at once. */
  public ConsumerInfo change(String id, Subscription interest, long now) {
    Member member = heardFrom(id, now);
    if (name == null && SharedSubscription.isShared(interest)) {
      throw new IllegalArgumentException("A subscription needs a group with a name");
    }
    parts.memory.within(
        growth.ofChanging(member, interest),
        "this subscription or assignment",
        () -> membership.change(member, interest, now));
    return views.consumer(member);
  }

  public ConsumerInfo describe(String id, long now) {
    return views.consumer(heardFrom(id, now));
  }

  public Heartbeat heartbeat(String id, long now) {
    Member member = heardFrom(id, now);
    return new Heartbeat(
        parts.rebalancer.generation,
        GroupDescriber.positions(member),
        GroupDescriber.revoking(member));
  }

  /** Ends a consumer. Any cursor but the newest acknowledges nothing new. */
  public void leave(String id, @Nullable String cursor, long now) {
    Member member = heardFrom(id, now);
    if (cursor != null) {
      member.tryAcknowledge(cursor);
    }
    membership.leave(member, now);
  }

  /** Judges the cursor and supersedes an earlier poll. The consumer's clocks stop. */
  public ActivePoll beginPoll(String id, @Nullable String cursor, long now) {
    return polling.begin(heardFrom(id, now), cursor, now);
  }

  /**
   * The reads that could fill the poll, in turn. After a refusal the poll must be abandoned.
   *
   * @param unreadable partitions to leave out
   */
  public List<ActivePoll.PlannedRead> plan(
      ActivePoll poll, int maxRecords, Set<PartitionId> unreadable, long now) {
    tick(now);
    return polling.plan(poll, maxRecords, unreadable);
  }

  /** Answers the poll, or returns null if it has nothing to say and goes on. */
  public @Nullable Delivery deliver(
      ActivePoll poll, List<ActivePoll.CompletedRead> results, boolean evenIfEmpty, long now) {
    tick(now);
    return polling.deliver(poll, results, evenIfEmpty, now);
  }

  /** Ends a poll without an answer, unless it has ended. */
  public void abandon(ActivePoll poll, long now) {
    tick(now);
    if (poll.member.poll == poll) {
      polling.end(poll.member, now);
    }
  }

  public void markSent(String id, String cursor, long now) {
    heardFrom(id, now).markSent(cursor);
  }

  public void redeliver(String id, String cursor, long now) {
    polling.redeliver(heardFrom(id, now), cursor);
  }

  /** Stores the positions that the cursor has moved. Without one, no delivery may be in doubt. */
  public Committed commitCursor(String id, @Nullable String cursor, long now) {
    return commits.cursor(heardFrom(id, now), cursor);
  }

  public Committed commitOffsets(String id, List<PartitionOffset> offsets, long now) {
    Member member = heardFrom(id, now);
    StateMemory.Reservation room = reserveFor(offsets);
    try (room) {
      return commits.offsets(member, offsets);
    }
  }

  /**
   * Refuses a cursor that a transaction may not commit. Otherwise a {@link #commitCursor} at the
   * same time succeeds, and its effects belong in the transaction's write.
   */
  public void checkTransaction(String id, String cursor, long now) {
    commits.checkTransaction(heardFrom(id, now), cursor);
  }

  /** Before a seek: acknowledges the last delivery, or drops it, as the cursor shows. */
  public void dropUnreceived(String id, @Nullable String cursor, long now) {
    seeks.dropUnreceived(heardFrom(id, now), cursor, now);
  }

  public ConsumerInfo seekToOffsets(String id, List<PartitionOffset> offsets, long now) {
    Member member = heardFrom(id, now);
    seeks.toOffsets(member, offsets, now);
    return views.consumer(member);
  }

  public ConsumerInfo seekToCommitted(String id, List<TopicPartition> partitions, long now) {
    Member member = heardFrom(id, now);
    seeks.toCommitted(member, partitions, now);
    return views.consumer(member);
  }

  /** The first half of a seek to a place: the partitions in which to look it up. */
  public List<PartitionId> partitionsToSeek(String id, List<TopicPartition> partitions, long now) {
    return seeks.select(heardFrom(id, now), partitions).stream().map(h -> h.partition.id).toList();
  }

  /** The second half. A partition that was gained in between stays where it is. */
  public ConsumerInfo seekToFound(
      String id, List<TopicPartition> partitions, Map<PartitionId, Long> found, long now) {
    Member member = heardFrom(id, now);
    seeks.toFound(member, partitions, found, now);
    return views.consumer(member);
  }

  public Groups.GroupListing summary(long now) {
    tick(now);
    return views.summary(storedName());
  }

  /** The summary as of the last call, or null if there is none to list. It has no effects. */
  public Groups.@Nullable GroupListing currentListing() {
    return stored ? views.summary(storedName()) : null;
  }

  public Groups.GroupDescription description(long now) {
    tick(now);
    return views.group(storedName());
  }

  /** Sets the offsets of a group that has no members, all or none. */
  public void reset(List<PartitionOffset> offsets, boolean dryRun, long now) {
    requireEmpty(now);
    StateMemory.Reservation room = reserveFor(offsets);
    try (room) {
      Map<GroupPartition, OffsetAndNote> checked = groupOffsets.check(offsets);
      if (!dryRun) {
        store();
        checked.forEach(parts.offsets::setOffset);
      }
    } finally {
      parts.topics.forgetUnused();
    }
  }

  /** Starts a group that does not exist yet from offsets that were committed elsewhere. */
  public void inherit(List<PartitionOffset> offsets) {
    if (exists()) {
      return;
    }
    reserveFor(offsets).close();
    for (PartitionOffset offset : offsets) {
      GroupPartition slot = parts.topics.open(offset.partition());
      if (slot != null) {
        store();
        parts.offsets.setOffset(slot, new OffsetAndNote(offset.offset(), offset.metadata()));
      }
    }
    parts.topics.forgetUnused();
  }

  /** The commits beyond their log's end as it is known here, which may be out of date. */
  public List<PartitionOffset> commitsBeyondKnownEnd() {
    return groupOffsets.beyondKnownEnd();
  }

  /** Drops commits that are beyond the end for certain, so that {@code autoOffsetReset} applies. */
  public void dropOutOfRange(List<PartitionOffset> offsets) {
    offsets.forEach(groupOffsets::dropOutOfRange);
    parts.topics.forgetUnused();
  }

  public void delete(long now) {
    storedName();
    requireEmpty(now);
    parts.topics.partitions().forEach(slot -> parts.offsets.setOffset(slot, null));
    parts.missingOffsets.eraseAll();
    parts.topics.forgetUnused();
    parts.effects.add(new GroupEffect.DeleteGroup());
    stored = false;
  }

  private ConsumerInfo admit(
      String id, ConsumerOptions options, MemberCursors cursors, Subscription interest, long now) {
    tick(now);
    var member = new Member(id, options.inGroup(name, options.assignor()), cursors, now);
    parts.memory.within(
        growth.ofJoining(member, interest),
        "this consumer",
        () -> membership.join(member, interest, now));
    store();
    return views.consumer(member);
  }

  private void authorizeUse(@Nullable Member member, ConsumerAuthorizer guard) {
    if (member != null) {
      guard.authorizeUse(name, member.subscription);
    }
  }

  private Member heardFrom(String id, long now) {
    Member member = parts.members.find(id);
    tick(now);
    if (member == null) {
      throw GroupRefusals.consumerNotFound(id);
    }
    if (member.endedWith != null) {
      throw member.endedWith;
    }
    member.lastRequestAt = now;
    return member;
  }

  private StateMemory.Reservation reserveFor(List<PartitionOffset> offsets) {
    long group = stored ? 0 : GroupMemory.GROUP_BYTES;
    return parts.memory.reserve(group + growth.ofCommitting(offsets), "these offsets");
  }

  private void store() {
    if (name != null && !stored) {
      stored = true;
      parts.rebalancer.saveGroup();
    }
  }

  private String storedName() {
    if (!stored) {
      throw GroupRefusals.groupNotFound(requireNonNull(name));
    }
    return requireNonNull(name);
  }

  private void requireEmpty(long now) {
    tick(now);
    if (!parts.members.all().isEmpty()) {
      throw GroupRefusals.groupActive(parts.members.all().size());
    }
  }
}
