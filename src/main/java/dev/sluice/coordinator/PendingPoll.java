package dev.sluice.coordinator;

import dev.sluice.coordinator.MachineRunner.MachineStep;
import dev.sluice.coordinator.MachineRunner.StepResult;
import dev.sluice.coordinator.group.ActivePoll;
import dev.sluice.coordinator.group.ConsumerGroup;
import dev.sluice.engine.ConsumerAuthorizer;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.concurrent.Futures;
import dev.sluice.engine.concurrent.WakeLoop;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/**
 * A poll that waits for its response. It holds no thread: whatever might give it something to send
 * calls {@link #wake}, and its {@link WakeLoop} makes another attempt on a reader thread.
 */
final class PendingPoll {
  private final GroupRegistry registry;
  private final ConsumerSession session;
  private final ConsumerAuthorizer authorizer;
  private final ActivePoll poll;
  private final FetchOptions fetch;

  private final CompletableFuture<Delivery> response = new CompletableFuture<>();

  private final WakeLoop loop = new WakeLoop(this::onReader, this::attempt);

  private volatile boolean expired;
  private volatile @Nullable ScheduledFuture<?> timeout;

  PendingPoll(
      GroupRegistry registry,
      ConsumerSession session,
      ConsumerAuthorizer authorizer,
      ActivePoll poll,
      FetchOptions fetch) {
    this.registry = registry;
    this.session = session;
    this.authorizer = authorizer;
    this.poll = poll;
    this.fetch = fetch;

    expired = fetch.waitMs() == 0;
  }

  /** Makes the first attempt once what the poll wrote or saw when it began is stored. */
  @SuppressWarnings("FutureReturnValueIgnored") // Every outcome ends in the response.
  CompletableFuture<Delivery> startAfter(CompletableFuture<?> settled) {
    schedule(expired ? this::giveUp : this::expire, expired ? timeoutMs() : fetch.waitMs());
    response.whenComplete((delivery, failure) -> cleanUp(failure != null));
    settled.whenComplete(
        (value, failure) -> {
          if (failure == null) {
            loop.resume();
          } else {
            failOnReader(failure);
          }
        });
    return response;
  }

  /** Never blocks, so any thread may call it. */
  void wake() {
    loop.wake();
  }

  void fail(Throwable failure) {
    response.completeExceptionally(failure);
  }

  private void expire() {
    expired = true;
    schedule(this::giveUp, timeoutMs());
    wake();
  }

  private void giveUp() {
    fail(Refusals.timedOut(registry.counters.limits.engineTimeout()));
  }

  private long timeoutMs() {
    return registry.counters.limits.engineTimeout().toMillis();
  }

  private void schedule(Runnable task, long delayMs) {
    ScheduledFuture<?> scheduled = registry.clock.schedule(task, delayMs);
    timeout = scheduled;
    if (scheduled == null && !expired) {
      fail(Refusals.shuttingDown());
    } else if (scheduled != null && response.isDone()) {
      scheduled.cancel(false);
    }
  }

  /** Failing a poll takes its group's lock, which a writer's thread must not do. */
  private void failOnReader(Throwable failure) {
    onReader(() -> fail(Futures.causeOf(failure)));
  }

  private void onReader(Runnable task) {
    try {
      registry.readers.execute(task);
    } catch (SluiceException refusal) {
      var unused = registry.clock.schedule(() -> fail(refusal), 0);
    }
  }

  /** Returns whether the poll goes on waiting. */
  private boolean attempt() {
    try {
      if (response.isDone()) {
        return false;
      }
      Optional<CompletableFuture<Delivery>> delivery = tryToDeliver();
      delivery.ifPresentOrElse(this::respondWith, fetch.memory()::giveBack);
      return delivery.isEmpty();
    } catch (RuntimeException | Error e) {
      fail(e);
      return false;
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are handled here.
  private void respondWith(CompletableFuture<Delivery> settled) {
    if (settled.isDone()) {
      response.complete(SluiceException.await(settled));
    } else {
      settled.whenComplete(
          (delivery, failure) -> {
            if (failure == null) {
              onReader(() -> response.complete(delivery));
            } else {
              failOnReader(failure);
            }
          });
    }
  }

  private Optional<CompletableFuture<Delivery>> tryToDeliver() {
    var reader = new PollReader(registry.topics, fetch);
    while (true) {
      List<ActivePoll.PlannedRead> reads =
          step((group, now) -> {
                session.reportArrivals(group);
                return group.polls.plan(poll, fetch.maxRecords(), reader.unreadable(), now);
              })
              .value();
      List<ActivePoll.CompletedRead> results = reader.read(reads);
      SluiceException failure = reader.failure();
      if (failure == null && !expired && isTooLittle(reads, results)) {
        return Optional.empty();
      }
      boolean evenIfEmpty = reads.isEmpty() && expired && failure == null;
      StepResult<Optional<Delivery>> result =
          step(
              (group, now) ->
                  Optional.ofNullable(group.polls.deliver(poll, results, evenIfEmpty, now)));
      if (result.value().isPresent()) {
        return Optional.of(result.onceSettled().thenApply(Optional::orElseThrow));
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
  private boolean isTooLittle(
      List<ActivePoll.PlannedRead> reads, List<ActivePoll.CompletedRead> results) {
    ConsumerOptions.Extension extension = poll.options().extension();
    if (extension == null || reads.isEmpty() || results.size() < reads.size()) {
      return false;
    }
    long bytes = 0;
    for (ActivePoll.CompletedRead fetched : results) {
      if (fetched.slice().nextOffset() < fetched.slice().highWatermark()) {
        return false;
      }
      bytes += fetched.slice().payloadBytes();
    }
    return bytes < Math.min(extension.minBytes(), fetch.maxBytes());
  }

  /**
   * Each step is authorized, since another caller may widen the subscription while the poll waits.
   */
  private <T> StepResult<T> step(MachineStep<ConsumerGroup, T> step) {
    return registry.withConsumer(session.id, authorizer, step);
  }

  private void cleanUp(boolean failed) {
    session.detach(this);
    ScheduledFuture<?> scheduled = timeout;
    if (scheduled != null) {
      scheduled.cancel(false);
    }
    if (failed) {
      session.runner.tell((group, now) -> group.polls.abandon(poll, now));
    }
  }
}
