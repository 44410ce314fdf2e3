package dev.sluice.coordinator.group;

import static dev.sluice.coordinator.group.GroupOracle.check;

import dev.sluice.coordinator.group.FakeTopicLookup.FakePartition;
import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers.ConsumerInfo;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Consumers.Seek;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Subscription;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Sends the simulated clients' requests to a group, and shows the oracle every step. */
final class SimulatedRequests {
  private static final int MAX_RECORDS = 4;

  final List<SimulatedConsumer> actors = new ArrayList<>();
  private final GroupHarness host;
  private final GroupOracle oracle;
  private int joined;

  SimulatedRequests(GroupHarness host, GroupOracle oracle) {
    this.host = host;
    this.oracle = oracle;
  }

  /** Does something to the group, then has it judged, and forgets the clients that are gone. */
  void step(Runnable action) {
    oracle.allowReset(actors);
    action.run();
    oracle.review(actors);
    actors.removeIf(actor -> !oracle.isAlive(actor));
  }

  SimulatedConsumer join(ConsumerOptions options, Subscription interest, Set<String> topics) {
    String id = "c" + joined++;
    var actor = new SimulatedConsumer(id, options, topics, host.now);
    actors.add(actor);
    step(() -> learn(actor, host.call(g -> g.membership.join(id, options, interest, host.now))));
    return actor;
  }

  void subscribe(SimulatedConsumer actor, Subscription interest, Set<String> topics) {
    for (PartitionId partition : host.assignment(actor.id)) {
      if (!topics.contains(host.logs.partition(partition).name.topic())) {
        oracle.excuse(partition);
      }
    }
    actor.topics = topics;
    request(actor, g -> g.membership.change(actor.id, interest, host.now));
  }

  void leave(SimulatedConsumer actor) {
    request(actor, g -> g.membership.leave(actor.id, actor.cursor, host.now));
  }

  void heartbeat(SimulatedConsumer actor) {
    request(actor, g -> g.views.heartbeat(actor.id, host.now));
  }

  void commit(SimulatedConsumer actor, String cursor) {
    request(
        actor,
        g -> {
          try {
            g.commits.cursor(actor.id, cursor, host.now);
          } catch (SluiceException e) {
            check(e.code() == ErrorCode.STALE_CURSOR, "a commit was refused", e);
            check(!cursor.equals(actor.issued) || actor.poll != null, "the newest cursor is stale");
            oracle.count("stale commit");
          }
        });
  }

  void seek(SimulatedConsumer actor, FakePartition partition, long offset) {
    oracle.sought(partition.id, offset);
    actor.resetClocksIfPolling(host.now);
    var offsets = List.of(new PartitionOffset(partition.name, offset));
    request(
        actor,
        g ->
            learn(
                actor,
                g.seeks.seek(
                    actor.id, actor.cursor, new Seek.ToOffsets(offsets), Map.of(), host.now)));
  }

  /** Starts a poll. If nobody is listening, it is a late copy or its response will be lost. */
  void beginPoll(SimulatedConsumer actor, String cursor, boolean listening) {
    // Retrying the one poll whose response was lost must repeat nothing that was received.
    if (!cursor.equals(actor.cursor) || actor.disturbed) {
      oracle.excuse(actor);
      actor.disturbed = true;
    }
    actor.listening = listening;
    actor.fetched = null;
    if (!cursor.equals(actor.issued)) {
      actor.issued = null;
    }
    host.woken.add(actor.id);
    request(actor, g -> actor.poll = g.polls.begin(actor.id, cursor, false, host.now));
  }

  /** Takes a poll one phase on, so that anything can happen between its read and its answer. */
  void continuePoll(SimulatedConsumer actor, boolean waitIsOver) {
    if (actor.fetched == null) {
      if (!host.woken.remove(actor.id)) {
        check(host.attempt(actor.poll, MAX_RECORDS, false) == null, "a poll was not woken");
      }
      step(() -> actor.fetched = host.read(actor.poll, MAX_RECORDS));
      return;
    }
    List<PollState.CompletedRead> fetched = actor.fetched;
    actor.fetched = null;
    step(
        () -> {
          Delivery delivery =
              host.call(g -> g.polls.deliver(actor.poll, fetched, waitIsOver, host.now));
          if (delivery != null) {
            answer(actor, delivery);
          } else if (!fetched.isEmpty()) {
            host.woken.add(actor.id);
          }
        });
  }

  /** Polls once and commits, as a healthy client does. Returns whether records came. */
  boolean work(SimulatedConsumer actor) {
    beginPoll(actor, actor.cursor, true);
    continuePoll(actor, true);
    boolean busy = !actor.fetched.isEmpty();
    continuePoll(actor, true);
    commit(actor, actor.cursor);
    return busy;
  }

  void restart(Runnable whileDown) {
    for (SimulatedConsumer actor : actors) {
      oracle.excuse(actor);
      actor.resetClocks(host.now);
      actor.issued = null;
      actor.disturbed = true;
      actor.restarted = true;
    }
    whileDown.run();
    step(host::restart);
  }

  private void answer(SimulatedConsumer actor, Delivery delivery) {
    oracle.answered(actor, delivery);
    actor.resetClocks(host.now);
    actor.issued = delivery.cursor();
    if (actor.listening) {
      check(delivery.rewound() || !actor.restarted, "a restart went unannounced");
      oracle.received(delivery);
      actor.cursor = delivery.cursor();
      actor.restarted = false;
      actor.disturbed = false;
    } else {
      oracle.count("lost response");
    }
  }

  private void request(SimulatedConsumer actor, Consumer<ConsumerGroup> call) {
    actor.lastRequestAt = host.now;
    step(() -> host.run(call));
  }

  private static void learn(SimulatedConsumer actor, ConsumerInfo view) {
    actor.cursor = view.cursor();
    actor.issued = view.cursor();
  }
}
