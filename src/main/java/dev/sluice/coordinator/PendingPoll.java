package dev.sluice.coordinator;

import dev.sluice.coordinator.GroupCell.Outcome;
import dev.sluice.engine.ConsumerGuard;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Fetch;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.group.Poll;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A poll that has not been answered. It holds no thread: whatever might give it something to say
 * calls {@link #wake}, and it makes another attempt. Attempts never overlap, and no wake is lost.
 */
final class PendingPoll {
  private final Registry registry;
  private final Session session;
  private final ConsumerGuard guard;
  private final Poll poll;
  private final Fetch fetch;
  private final Executor resume;
  private final CompletableFuture<Delivery> answer = new CompletableFuture<>();

  /** Wakes that no attempt has seen yet. It starts at one for the first attempt. */
  private final AtomicInteger wakes = new AtomicInteger(1);

  private volatile boolean expired;
  private volatile @Nullable ScheduledFuture<?> timeout;

  PendingPoll(
      Registry registry,
      Session session,
      ConsumerGuard guard,
      Poll poll,
      Fetch fetch,
      Executor resume) {
    this.registry = registry;
    this.session = session;
    this.guard = guard;
    this.poll = poll;
    this.fetch = fetch;
    this.resume = resume;
    expired = fetch.waitMs() == 0;
  }

  /** Makes the first attempt on this thread. */
  CompletableFuture<Delivery> start() {
    attempt();
    if (!answer.isDone()) {
      timeout = registry.schedule(this::expire, fetch.waitMs());
      if (timeout == null) {
        fail(Refusals.shuttingDown());
      }
    }
    var unused = answer.whenComplete((delivery, failure) -> cleanUp(failure != null));
    return answer;
  }

  /** Never blocks, so any thread may call it. */
  void wake() {
    if (wakes.getAndIncrement() == 0) {
      try {
        resume.execute(this::attempt);
      } catch (RejectedExecutionException full) {
        SluiceException refusal =
            ErrorCode.OVERLOADED.because("The server is too busy to answer. Poll again shortly.");
        var unused = registry.schedule(() -> fail(refusal), 0);
      }
    }
  }

  void fail(Throwable failure) {
    answer.completeExceptionally(failure);
  }

  private void expire() {
    expired = true;
    wake();
  }

  private void attempt() {
    try {
      int seen = wakes.get();
      while (seen > 0 && !answer.isDone()) {
        tryToAnswer().ifPresent(answer::complete);
        seen = answer.isDone() ? 0 : wakes.addAndGet(-seen);
      }
    } catch (RuntimeException | Error e) {
      fail(e);
    }
  }

  private Optional<Delivery> tryToAnswer() {
    var reader = new PollReader(registry.topics, fetch);
    while (true) {
      List<Poll.Read> reads =
          step((group, now) -> {
                session.reportArrivals(group);
                return group.plan(poll, fetch.maxRecords(), reader.unreadable(), now);
              })
              .value();
      List<Poll.Fetched> results = reader.read(reads);
      SluiceException failure = reader.failure();
      if (failure == null && !expired && isTooLittle(reads, results)) {
        return Optional.empty();
      }
      boolean evenIfEmpty = reads.isEmpty() && expired && failure == null;
      Outcome<Optional<Delivery>> outcome =
          step((group, now) -> Optional.ofNullable(group.deliver(poll, results, evenIfEmpty, now)));
      if (outcome.value().isPresent()) {
        return outcome.onceSettled();
      }
      if (reads.isEmpty()) {
        if (failure != null) {
          throw failure;
        }
        return Optional.empty();
      }
    }
  }

  /** Whether this is all there is to read, and less than the consumer waits for. */
  private boolean isTooLittle(List<Poll.Read> reads, List<Poll.Fetched> results) {
    ConsumerOptions.Instance instance = poll.options().instance();
    if (instance == null || reads.isEmpty() || results.size() < reads.size()) {
      return false;
    }
    long bytes = 0;
    for (Poll.Fetched fetched : results) {
      if (fetched.slice().nextOffset() < fetched.slice().highWatermark()) {
        return false;
      }
      bytes += fetched.slice().payloadBytes();
    }
    return bytes < Math.min(instance.minBytes(), fetch.maxBytes());
  }

  /** Each is guarded, since another caller may widen the subscription while the poll waits. */
  private <T> Outcome<T> step(GroupCell.Step<T> step) {
    return registry.withConsumer(session.id, guard, step);
  }

  private void cleanUp(boolean unanswered) {
    session.detach(this);
    ScheduledFuture<?> scheduled = timeout;
    if (scheduled != null) {
      scheduled.cancel(false);
    }
    if (unanswered) {
      session.cell.tell((group, now) -> group.abandon(poll, now));
    }
  }
}
