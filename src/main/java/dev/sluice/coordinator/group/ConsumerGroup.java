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
 * One consumer group: the public face of this package. A consumer that names no group is the only
 * member of a group without a name.
 *
 * <p>A call that takes the time first evicts whoever is overdue, so a late timer extends no
 * deadline. One that takes a consumer's id counts as its heartbeat, unless it says otherwise.
 */
public final class ConsumerGroup implements StateMachine<GroupEffect> {

  private final LongSupplier nonces;
  private final GroupContext state;
  private final MembershipHandler membership;
  private final PollHandler polling;
  private final CommitHandler commits;
  private final SeekHandler seeks;
  private final GroupAdminHandler admin;
  private final GroupDescriber views;

  /**
   * A group that does not {@link #exists exist} yet.
   *
   * @param nonces random numbers, which keep cursors from being reused
   */
  public ConsumerGroup(
      @Nullable String name, TopicLookup logs, LongSupplier nonces, StateMemory memory) {

    this.nonces = nonces;
    state = new GroupContext(name, logs, memory);

    membership = new MembershipHandler(state);
    polling = new PollHandler(state);
    commits = new CommitHandler(state);
    seeks = new SeekHandler(state, polling);
    admin = new GroupAdminHandler(state);
    views = new GroupDescriber(state);
  }

  /** The group that a consumer with these options and this subscription belongs in, if any. */
  public static @Nullable String nameFor(ConsumerOptions options, Subscription subscription) {
    return options.group() == null && SharedSubscription.isShared(subscription)
        ? ConsumerOptions.DEFAULT_GROUP
        : options.group();
  }

  /** Fills a new group with what was stored before a restart. */
  public void restore(SavedGroup saved, long now) {

    new GroupRestorer(state, membership).from(saved, nonces, now);
  }

  @Override
  public void close() {
    state.memory.releaseAll();
  }

  /** The heap that it would need if the topic of this name gained so many partitions. */
  public long bytesToFollow(String topic, int addedPartitions) {
    return state.estimator.ofFollowing(topic, addedPartitions);
  }

  /** With {@link #hasPattern}, the only topics whose creation it must be told of. */
  public Set<String> namedTopics() {
    return state.subscriptions.namedTopics();
  }

  public boolean hasPattern() {
    return state.subscriptions.hasPattern();
  }

  public @Nullable String name() {
    return state.name;
  }

  /** False before the first join or reset, and after deletion: the group can then be dropped. */
  @Override
  public boolean exists() {
    return state.exists();
  }

  public boolean hasMemberNamed(@Nullable String memberName) {
    return state.members.named(memberName) != null;
  }

  /** The id of the member that is addressed by this name. It is no heartbeat. */
  public String idOfNamed(String memberName) {
    Member member = state.members.named(memberName);
    if (member == null || !member.options.has(Behavior.ADDRESSED_BY_NAME)) {
      throw GroupRefusals.consumerNotFound(memberName);
    }
    return member.id;
  }

  /** Refuses a caller that may not use the consumer with that id. It is no heartbeat. */
  public void authorizeUse(String id, ConsumerAuthorizer authorizer) {
    authorizeUse(state.members.find(id), authorizer);
  }

  /** Refuses a caller that may not use the member that a new one of that name would replace. */
  public void authorizeReplacing(@Nullable String memberName, ConsumerAuthorizer authorizer) {
    authorizeUse(state.members.named(memberName), authorizer);
  }

  @Override
  public List<GroupEffect> drain() {
    if (state.readTopics.flush() && state.stored) {
      state.rebalancer.saveGroup();
    }
    return state.effects.drain();
  }

  @Override
  public long nextDeadline() {
    return state.deadlines.next();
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
    new TopicChangeHandler(state, membership).apply(names, now);
  }

  /** Notes that a watched partition has grown, so that polls read it again. It is no heartbeat. */
  public void recordsArrived(String id, PartitionId partition) {
    Member member = state.members.find(id);
    if (member != null) {
      member.recordsArrived(partition);
    }
  }

  public ConsumerInfo join(
      String id, ConsumerOptions options, Subscription subscription, long now) {
    return admit(id, options, new MemberCursors(nonces.getAsLong()), subscription, now);
  }

  /** Keeps a new consumer from eviction while it is being stored, until {@link #startTimeouts}. */
  public void suspendTimeouts(String id) {
    requireNonNull(state.members.find(id)).timeoutsSuspended = true;
  }

  /** Gives a new consumer its full timeouts, unless it has been replaced meanwhile. */
  public void startTimeouts(String id, long now) {
    Member member = state.members.find(id);
    if (member != null) {
      member.timeoutsSuspended = false;
      member.lastRequestAt = now;
      member.lastPollAt = now;
      state.deadlines.review(member);
    }
  }

  /**
   * Subscribes a consumer that had no group, and so moves it here for good. Its cursor stays valid.
   */
  public ConsumerInfo subscribeFrom(
      ConsumerGroup nameless, String id, Subscription subscription, long now) {
    Member member = nameless.heardFrom(id, now);
    if (member.subscription instanceof Subscription.Manual) {
      throw GroupRefusals.mixedOnConsumer();
    }
    ConsumerInfo view = admit(id, member.options, member.cursors, subscription, now);
    nameless.state.members.remove(member);
    nameless.state.deadlines.remove(member);
    member.poll = null;
    return view;
  }

  /** Replaces a consumer's subscription. Partitions that it no longer wants leave it at once. */
  public ConsumerInfo change(String id, Subscription subscription, long now) {
    Member member = heardFrom(id, now);
    if (state.name == null && SharedSubscription.isShared(subscription)) {
      throw new IllegalArgumentException("A subscription needs a group with a name");
    }
    membership.change(member, subscription, now);
    return views.consumer(member);
  }

  public ConsumerInfo describe(String id, long now) {
    return views.consumer(heardFrom(id, now));
  }

  public Heartbeat heartbeat(String id, long now) {
    return views.heartbeat(heardFrom(id, now));
  }

  /** Ends a consumer. Any cursor but the newest acknowledges nothing new. */
  public void leave(String id, @Nullable String cursor, long now) {
    Member member = heardFrom(id, now);
    if (cursor != null) {
      member.tryAcknowledge(cursor);
    }
    membership.leave(member, now);
  }

  /** Checks the cursor and supersedes an earlier poll. No timeout runs until the poll ends. */
  public ActivePoll beginPoll(String id, @Nullable String cursor, long now) {
    return polling.begin(heardFrom(id, now), cursor, now);
  }

  /**
   * The reads that could fill the poll, in order. After a refusal the poll must be abandoned.
   *
   * @param unreadable partitions to leave out
   */
  public List<ActivePoll.PlannedRead> plan(
      ActivePoll poll, int maxRecords, Set<PartitionId> unreadable, long now) {
    tick(now);
    return polling.plan(poll, maxRecords, unreadable);
  }

  /** Ends the poll with a delivery, or returns null if there is nothing to send yet. */
  public @Nullable Delivery deliver(
      ActivePoll poll, List<ActivePoll.CompletedRead> results, boolean evenIfEmpty, long now) {
    tick(now);
    return polling.deliver(poll, results, evenIfEmpty, now);
  }

  /** Ends a poll without a delivery, unless it has ended. */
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

  /**
   * Stores the positions that the cursor has moved. Without one, no delivery may be unacknowledged.
   */
  public Committed commitCursor(String id, @Nullable String cursor, long now) {
    return commits.cursor(heardFrom(id, now), cursor);
  }

  public Committed commitOffsets(String id, List<PartitionOffset> offsets, long now) {
    return commits.offsets(heardFrom(id, now), offsets);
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

  /**
   * The first half of a seek to the start, the end or a time: the partitions in which to look it
   * up.
   */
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
    return views.summary();
  }

  /** The summary as of the last call, or null if there is none to list. It has no effects. */
  public Groups.@Nullable GroupListing currentListing() {
    return state.stored ? views.summary() : null;
  }

  public Groups.GroupDescription description(long now) {
    tick(now);
    return views.group();
  }

  /** Sets the offsets of a group that has no members, all or none. */
  public void reset(List<PartitionOffset> offsets, boolean dryRun, long now) {
    tick(now);
    admin.reset(offsets, dryRun);
  }

  /** Starts a group that does not exist yet from offsets that were committed elsewhere. */
  public void inherit(List<PartitionOffset> offsets) {
    admin.inherit(offsets);
  }

  /** The commits beyond their log's end as it is known here, which may be out of date. */
  public List<PartitionOffset> commitsBeyondKnownEnd() {
    return admin.beyondKnownEnd();
  }

  /** Drops commits that are beyond the end for certain, so that {@code autoOffsetReset} applies. */
  public void dropOutOfRange(List<PartitionOffset> offsets) {
    admin.dropOutOfRange(offsets);
  }

  public void delete(long now) {
    state.requireStored();
    tick(now);
    admin.delete();
  }

  private ConsumerInfo admit(
      String id,
      ConsumerOptions options,
      MemberCursors cursors,
      Subscription subscription,
      long now) {
    tick(now);
    var member = new Member(id, options.inGroup(state.name, options.assignor()), cursors, now);
    membership.join(member, subscription, now);
    return views.consumer(member);
  }

  private void authorizeUse(@Nullable Member member, ConsumerAuthorizer authorizer) {
    if (member != null) {
      authorizer.authorizeUse(state.name, member.subscription);
    }
  }

  private Member heardFrom(String id, long now) {
    Member member = state.members.find(id);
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
}
