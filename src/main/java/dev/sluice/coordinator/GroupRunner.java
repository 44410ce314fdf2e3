package dev.sluice.coordinator;

import static java.util.Objects.requireNonNull;

import dev.sluice.coordinator.group.ConsumerGroup;
import dev.sluice.coordinator.group.GroupEffect;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.engine.Consumers.Committed;
import dev.sluice.engine.Producers.CursorCommit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One group, its lock and its timer. Every use of the group passes through {@link #runIf}, which
 * carries out the effects: rows are queued under the lock, and polls are woken after it.
 */
final class GroupRunner {
  private static final Logger LOG = LoggerFactory.getLogger(GroupRunner.class);
  private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

  private final ConsumerGroup group;
  private final GroupRegistry registry;
  private final AwaitedTopicIndex.GroupTopicLookup topics;
  private final ReentrantLock lock = new ReentrantLock();

  private CompletableFuture<Void> lastWrite = DONE;
  private CompletableFuture<Void> lastGeneration = DONE;
  private CompletableFuture<Void> lastTransaction = DONE;
  private final List<PendingPoll> toWake = new ArrayList<>();
  private @Nullable ScheduledFuture<?> timer;
  private long timerAt = Long.MAX_VALUE;
  private int countedGeneration;
  private boolean membersChanged;
  private boolean retired;

  GroupRunner(@Nullable String name, LongSupplier nonces, GroupRegistry registry) {
    this.topics = registry.creations.new GroupTopicLookup(this);
    this.group = new ConsumerGroup(name, topics, nonces, registry.counters.memory);
    this.registry = registry;
  }

  /** A call of the group at one moment. */
  interface Step<T> {
    T take(ConsumerGroup group, long now);
  }

  /**
   * A step's result, and the writes that must be durable before it is told to anyone.
   *
   * @param seen what the step wrote, or else the write of the generation that it saw
   * @param all the group's every write so far
   * @param transaction the last transaction, whose offsets must not be seen before its records
   */
  record StepResult<T>(
      T value,
      CompletableFuture<Void> seen,
      CompletableFuture<Void> all,
      CompletableFuture<Void> transaction,
      GroupRegistry registry) {
    /** For a change. A retry that finds nothing left to write still waits for the first attempt. */
    CompletableFuture<T> onceDurable() {
      CompletableFuture<Void> durable =
          all.isCompletedExceptionally() ? registry.writes.flush() : all;
      return registry.deadline.forChange(durable).thenApply(written -> value);
    }

    /** For a look or a poll, which go on when a write has failed, unless a transaction did. */
    CompletableFuture<T> onceSettled() {
      CompletableFuture<Void> settled =
          transaction.thenCompose(committed -> seen.exceptionally(failure -> null));
      return registry.deadline.forQuery(settled).thenApply(written -> value);
    }
  }

  @Nullable String name() {
    return group.name();
  }

  /** Takes a step, unless the group has been dropped or the condition fails under the lock. */
  <T> @Nullable StepResult<T> runIf(BooleanSupplier condition, Step<T> step) {
    var woken = new ArrayList<PendingPoll>();
    lock.lock();
    try {
      if (retired || !condition.getAsBoolean()) {
        return null;
      }
      CompletableFuture<Void> before = lastWrite;
      T value;
      try {
        value = step.take(group, registry.now());
      } finally {
        carryOutEffects(woken);
      }
      return new StepResult<>(
          value,
          lastWrite == before ? lastGeneration : lastWrite,
          lastWrite,
          lastTransaction,
          registry);
    } finally {
      lock.unlock();
      woken.forEach(PendingPoll::wake);
    }
  }

  /** Takes a step, unless the group has been dropped. */
  <T> @Nullable StepResult<T> run(Step<T> step) {
    return runIf(() -> true, step);
  }

  /** Takes a step that has no result and that nobody waits for. */
  void tell(ObjLongConsumer<ConsumerGroup> step) {
    run(
        (g, now) -> {
          step.accept(g, now);
          return true;
        });
  }

  /** Commits a cursor in a transaction's entry. It is part of a step. */
  void transact(CursorCommit commit, TransactionEntry entry, long now) {
    group.checkTransaction(commit.consumer(), commit.cursor(), now);
    lastWrite =
        registry.writes.submitThrough(
            edits ->
                entry.queue(
                    () -> {
                      Committed done = group.commitCursor(commit.consumer(), commit.cursor(), now);
                      drainInto(edits);
                      return new TransactionEntry.Commit(done.offsets(), edits);
                    }));
    lastTransaction = lastWrite;
  }

  /** Drops the group from memory, once the step that is under way has ended. */
  void retire() {
    lock.lock();
    try {
      retired = true;
      cancelTimer();
      topics.close();
      group.close();
      registry.drop(this);
    } finally {
      lock.unlock();
    }
  }

  /** Turns the group's effects into edits, and says whether a generation is among them. */
  private boolean drainInto(RowEdits edits) {
    boolean newGeneration = false;
    for (GroupEffect effect : group.drain()) {
      GroupRowMapper.write(group.name(), effect, edits);
      updateSessions(effect, edits, toWake);
      membersChanged |=
          effect instanceof GroupEffect.SaveConsumer || effect instanceof GroupEffect.EndConsumer;
      if (effect instanceof GroupEffect.SaveGroup save) {
        newGeneration = true;
        countRebalance(save.generation());
      }
    }
    String name = group.name();
    if (name != null && !edits.isEmpty()) {
      registry.writes.summarize(name, group.currentListing());
    }
    return newGeneration;
  }

  /** A group is also saved when it is first stored, with the generation that it has by then. */
  private void countRebalance(int generation) {
    if (generation != countedGeneration && group.name() != null) {
      countedGeneration = generation;
      registry.counters.rebalances.incrementAndGet();
    }
  }

  private void carryOutEffects(List<PendingPoll> woken) {
    var edits = new RowEdits();
    boolean newGeneration = drainInto(edits);
    woken.addAll(toWake);
    toWake.clear();
    topics.prune(group, membersChanged);
    membersChanged = false;
    if (!edits.isEmpty()) {
      lastWrite = registry.writes.submit(edits);
      lastGeneration = newGeneration ? lastWrite : lastGeneration;
    }
    if (!group.exists()) {
      retire();
    } else if (group.nextDeadline() < timerAt) {
      cancelTimer();
      timerAt = group.nextDeadline();
      timer = registry.schedule(this::onTimer, timerAt - registry.now());
    }
  }

  private void updateSessions(GroupEffect effect, RowEdits edits, List<PendingPoll> woken) {
    if (effect instanceof GroupEffect.WakePoll wake) {
      notePoll(registry.find(wake.consumer()), woken);
    } else if (effect instanceof GroupEffect.WatchPartition watch) {
      ReadableTopic topic = registry.topics.find(watch.partition().topicId());
      if (topic != null) {
        requireNonNull(registry.find(watch.consumer())).watch(watch.partition(), topic);
      }
    } else if (effect instanceof GroupEffect.UnwatchPartition unwatch) {
      requireNonNull(registry.find(unwatch.consumer())).unwatch(unwatch.partition());
    } else if (effect instanceof GroupEffect.EndConsumer end) {
      notePoll(registry.end(end.consumer(), end.eviction(), edits), woken);
    }
  }

  private static void notePoll(@Nullable ConsumerSession session, List<PendingPoll> woken) {
    PendingPoll poll = session == null ? null : session.poll();
    if (poll != null) {
      woken.add(poll);
    }
  }

  private void onTimer() {
    try {
      tell(
          (g, now) -> {
            cancelTimer();
            g.tick(now);
          });
    } catch (RuntimeException e) {
      LOG.error("The timer of group {} failed", group.name(), e);
    }
  }

  private void cancelTimer() {
    if (timer != null) {
      timer.cancel(false);
    }
    timer = null;
    timerAt = Long.MAX_VALUE;
  }
}
