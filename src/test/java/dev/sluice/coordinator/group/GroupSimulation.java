package dev.sluice.coordinator.group;

import static dev.sluice.coordinator.group.GroupOracle.check;

import dev.sluice.coordinator.group.FakeTopicLookup.FakePartition;
import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Subscription;
import dev.sluice.testkit.ConsumerOptionsBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One seeded life of a group: a storm of events, then quiet, then one member more and one fewer.
 */
final class GroupSimulation {
  private static final List<String> TOPICS = List.of("a", "b", "c");
  private static final int STEPS = 200;
  private static final int MAX_MEMBERS = 5;

  private final SplittableRandom random;
  private final GroupHarness host = new GroupHarness();
  private final GroupOracle oracle;
  private final SimulatedRequests clients;
  private final Assignor assignor;
  private final boolean sameTopics;
  private final boolean someStartAtLatest;

  /** Copies of requests that the network may still deliver. */
  private final List<Runnable> inFlight = new ArrayList<>();

  GroupSimulation(long seed, Map<String, Integer> tally) {
    random = new SplittableRandom(seed);
    oracle = new GroupOracle(host, tally);
    clients = new SimulatedRequests(host, oracle);
    assignor = chance(60) ? Assignor.STICKY : pick(List.of(Assignor.RANGE, Assignor.ROUND_ROBIN));
    sameTopics = chance(50);
    someStartAtLatest = chance(20);
  }

  void run() {
    host.growTopic("a", 1 + random.nextInt(6));
    for (int i = 0; i < STEPS; i++) {
      int roll = random.nextInt(100);
      if (clients.actors.isEmpty() || (roll < 4 && clients.actors.size() < MAX_MEMBERS)) {
        join(chance(30) ? pick(List.of("x", "y")) : null);
      } else if (roll < 30) {
        changeTheWorld();
      } else {
        act(pick(clients.actors));
      }
    }
    settle();
    if (assignor == Assignor.STICKY && sameTopics) {
      expectFewestMoves();
    }
  }

  private SimulatedConsumer join(@Nullable String name) {
    var options = new ConsumerOptionsBuilder().name(name).assignor(assignor).autoCommit(chance(30));
    options.reset(someStartAtLatest && chance(50) ? OffsetReset.LATEST : OffsetReset.EARLIEST);
    Set<String> topics = chooseTopics();
    return clients.join(options.build(), interestIn(topics), topics);
  }

  private void changeTheWorld() {
    int roll = random.nextInt(100);
    List<FakePartition> partitions = host.logs.partitions();
    String topic = pick(TOPICS);
    if (roll < 5 || partitions.isEmpty()) {
      clients.step(() -> host.growTopic(topic, partitionCount(topic) + 1 + random.nextInt(2)));
    } else if (roll < 6) {
      clients.step(() -> host.deleteTopic(topic));
    } else if (roll < 8) {
      clients.restart(chance(70) ? () -> {} : () -> changeUnannounced(topic));
    } else if (roll < 12) {
      FakePartition partition = pick(partitions);
      partition.start = random.nextLong(partition.start, partition.end + 1);
    } else if (roll < 18 && !inFlight.isEmpty()) {
      inFlight.remove(random.nextInt(inFlight.size())).run();
    } else if (roll < 50) {
      passTime(random.nextInt(900));
    } else {
      host.produce(pick(partitions), 1 + random.nextInt(6));
    }
  }

  /** A crash came between the change of a topic and the group's hearing of it. */
  private void changeUnannounced(String topic) {
    if (chance(50)) {
      host.logs.delete(topic);
    }
    host.logs.grow(topic, partitionCount(topic) + 1);
  }

  private void passTime(long ms) {
    long until = host.now + ms;
    while (host.now < until) {
      long next = Math.min(until, host.call(ConsumerGroup::nextDeadline));
      clients.step(() -> host.pass(next - host.now));
    }
  }

  private void act(SimulatedConsumer actor) {
    int roll = random.nextInt(100);
    if (actor.poll != null && roll < 85) {
      clients.continuePoll(actor, chance(30));
    } else if (host.now < actor.silentUntil) {
      if (actor.beatsWhileSilent) {
        clients.heartbeat(actor);
      }
    } else {
      request(actor);
    }
  }

  private void request(SimulatedConsumer actor) {
    int roll = random.nextInt(100);
    String cursor = actor.cursor;
    if (roll < 58) {
      clients.beginPoll(actor, cursor, chance(85));
      maybeLater(actor, () -> clients.beginPoll(actor, cursor, false));
    } else if (roll < 82) {
      clients.commit(actor, cursor);
      maybeLater(actor, () -> clients.commit(actor, cursor));
    } else if (roll < 88) {
      clients.heartbeat(actor);
    } else if (roll < 91) {
      actor.silentUntil = host.now + random.nextInt(8_000);
      actor.beatsWhileSilent = chance(50);
    } else if (roll < 95) {
      seek(actor);
    } else if (roll < 98) {
      Set<String> topics = chooseTopics();
      clients.subscribe(actor, interestIn(topics), topics);
    } else {
      clients.leave(actor);
    }
  }

  /** The oracle expects no repeats here, so a client seeks only when it has the newest cursor. */
  private void seek(SimulatedConsumer actor) {
    if (actor.cursor.equals(actor.issued) && !host.assignment(actor.id).isEmpty()) {
      FakePartition partition = host.logs.partition(pick(host.assignment(actor.id)));
      clients.seek(actor, partition, random.nextLong(partition.start, partition.end + 1));
      oracle.count("seek");
    }
  }

  private void maybeLater(SimulatedConsumer actor, Runnable request) {
    if (chance(15)) {
      inFlight.add(
          () -> {
            if (oracle.isAlive(actor)) {
              request.run();
              oracle.count("late request");
            }
          });
    }
  }

  /** Everyone works, with no time passing, until nothing is left to read or hand over. */
  private void settle() {
    int quietRounds = 0;
    for (int round = 0; quietRounds < 2; round++) {
      check(round < 500, "the group never comes to rest");
      boolean busy = false;
      for (SimulatedConsumer actor : List.copyOf(clients.actors)) {
        busy |= clients.work(actor);
      }
      quietRounds = busy ? 0 : quietRounds + 1;
    }
    check(
        host.call(g -> g.views.description(host.now)).state() != Groups.GroupPhase.REBALANCING,
        "not stable");
    oracle.expectAllConsumed();
    clients.actors.forEach(a -> clients.actors.forEach(b -> expectFair(a, b)));
  }

  private void expectFair(SimulatedConsumer rich, SimulatedConsumer poor) {
    for (String topic : poor.topics) {
      long ofRich = count(rich, topic);
      if (assignor == Assignor.STICKY || (assignor == Assignor.ROUND_ROBIN && sameTopics)) {
        int lead = host.assignment(rich.id).size() - host.assignment(poor.id).size();
        check(ofRich == 0 || lead <= 1, "the group is not balanced", rich.id, poor.id);
      } else {
        check(ofRich - count(poor, topic) <= 1, "a topic is not balanced", topic);
      }
    }
  }

  private void expectFewestMoves() {
    Map<PartitionId, String> before = owners();
    SimulatedConsumer newcomer = join(null);
    settle();
    int due = clients.actors.size() == 1 ? 0 : before.size() / clients.actors.size();
    check(moves(before) == due, "a join moved more than it must", newcomer.id);

    before = owners();
    SimulatedConsumer leaver = pick(clients.actors);
    int orphans = host.assignment(leaver.id).size();
    clients.leave(leaver);
    settle();
    check(moves(before) == orphans, "a leave moved more than it must");
  }

  private long moves(Map<PartitionId, String> before) {
    Map<PartitionId, String> after = owners();
    return before.keySet().stream().filter(p -> !before.get(p).equals(after.get(p))).count();
  }

  private Map<PartitionId, String> owners() {
    var owners = new HashMap<PartitionId, String>();
    clients.actors.forEach(a -> host.assignment(a.id).forEach(p -> owners.put(p, a.id)));
    return owners;
  }

  private long count(SimulatedConsumer actor, String topic) {
    return host.assignment(actor.id).stream()
        .filter(partition -> host.logs.partition(partition).name.topic().equals(topic))
        .count();
  }

  private int partitionCount(String topic) {
    return host.logs.find(topic) == null ? 0 : host.logs.find(topic).partitionCount();
  }

  private Set<String> chooseTopics() {
    var topics = new TreeSet<>(List.of(pick(TOPICS)));
    TOPICS.stream().filter(topic -> sameTopics || chance(40)).forEach(topics::add);
    return topics;
  }

  private Subscription interestIn(Set<String> topics) {
    return chance(20)
        ? new Subscription.ByPattern(String.join("|", topics))
        : new Subscription.ByName(List.copyOf(topics));
  }

  private boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
