package dev.sluice.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One seeded run of careless clients in one group. They send any request, with no cursor or with
 * any that a response has shown them, and any response may be lost. After each request, no offset
 * may be committed past a record that no client received, unless a client named that offset.
 */
public final class LossyClients {
  public static final int PARTITIONS = 3;
  private static final int MAX_CLIENTS = 2;

  /** The refusals that these requests may earn. Any other fails the run. */
  private static final Set<String> EXPECTED =
      Set.of(
          "cursor-required",
          "stale-cursor",
          "not-subscribed",
          "partition-not-assigned",
          "subscription-conflict",
          "consumer-evicted");

  /** The native API of one group, which reads one topic of {@link #PARTITIONS} partitions. */
  public interface GroupUnderTest {
    void produce(int partition, int records);

    /** Creates a consumer that reads the whole topic, by subscription or by hand. */
    LossyResponse join(boolean byHand, boolean autoCommit, @Nullable String name);

    LossyResponse poll(String id, @Nullable String cursor, int maxRecords);

    LossyResponse commit(String id, @Nullable String cursor);

    LossyResponse commitOffset(String id, int partition, int offset);

    LossyResponse transact(String id, String cursor);

    /** Moves one partition to an offset, or without one to its commit. */
    LossyResponse seek(String id, @Nullable String cursor, int partition, @Nullable Integer offset);

    LossyResponse describe(String id);

    /** Subscribes or assigns again: to the whole topic, or to nothing. */
    LossyResponse change(String id, boolean byHand, boolean reads);

    LossyResponse heartbeat(String id);

    LossyResponse leave(String id, @Nullable String cursor);

    /** Lets time pass or restarts, as far as this kind of server can. */
    void disturb(SplittableRandom random);

    /** The stored offsets, by partition. */
    Map<Integer, Integer> committed();
  }

  /** What a client can learn from a response. */
  public record LossyResponse(
      @Nullable String refusal,
      @Nullable String id,
      @Nullable String cursor,
      List<DeliveredRecord> records) {
    public static LossyResponse refused(String code) {
      return new LossyResponse(code, null, null, List.of());
    }
  }

  /** One record in a response. */
  public record DeliveredRecord(int partition, int offset) {}

  private record LossyClient(String id, boolean autoCommit, List<String> cursors) {}

  private final GroupUnderTest server;
  private final SplittableRandom random;
  private final Map<String, Integer> tally;
  private final boolean byHand;
  private final List<LossyClient> clients = new ArrayList<>();
  private final int[] ends = new int[PARTITIONS];

  /** By partition: the offsets that were received, or lie below one that a client named. */
  private final List<BitSet> accounted = Stream.generate(BitSet::new).limit(PARTITIONS).toList();

  private final List<String> log = new ArrayList<>();

  /** The tally counts each request's outcomes, to show what the runs have reached. */
  public LossyClients(GroupUnderTest server, long seed, Map<String, Integer> tally) {
    this.server = server;
    this.tally = tally;
    random = new SplittableRandom(seed);
    byHand = seed % 3 == 2;
    log.add("seed " + seed);
  }

  public void run(int steps) {
    IntStream.range(0, PARTITIONS).forEach(this::produce);
    for (int step = 0; step < steps; step++) {
      if (clients.isEmpty() || (clients.size() < MAX_CLIENTS && chance(4))) {
        join();
      } else if (chance(15)) {
        produce(random.nextInt(PARTITIONS));
      } else if (chance(6)) {
        log.add("disturb");
        server.disturb(random);
      } else {
        request(clients.get(random.nextInt(clients.size())));
      }
      server.committed().forEach(this::checkCommit);
    }
    readTheRest();
  }

  private void produce(int partition) {
    int records = 2 + random.nextInt(6);
    server.produce(partition, records);
    ends[partition] += records;
  }

  private void join() {
    boolean autoCommit = chance(40);
    LossyResponse joined = server.join(byHand, autoCommit, chance(30) ? "worker" : null);
    var client = new LossyClient(joined.id(), autoCommit, new ArrayList<>());
    clients.add(client);
    receive(client, "join", joined);
  }

  private void request(LossyClient client) {
    String id = client.id();
    String cursor = chooseCursor(client);
    String with = cursor == null ? " without a cursor" : " with a cursor";
    int partition = random.nextInt(PARTITIONS);
    int roll = random.nextInt(100);
    if (roll < 42) {
      mayReceive(client, "poll" + with, server.poll(id, cursor, 1 + random.nextInt(8)));
    } else if (roll < 60) {
      mayReceive(client, "commit" + with, server.commit(id, cursor));
    } else if (roll < 65 && cursor != null && !client.autoCommit()) {
      mayReceive(client, "transaction", server.transact(id, cursor));
    } else if (roll < 68) {
      mayReceive(
          client, "commit of an offset", server.commitOffset(id, partition, name(partition)));
    } else if (roll < 78) {
      Integer offset = chance(50) ? null : name(partition);
      mayReceive(client, "seek" + with, server.seek(id, cursor, partition, offset));
    } else if (roll < 86) {
      mayReceive(client, "describe", server.describe(id));
    } else if (roll < 94) {
      mayReceive(client, "change", server.change(id, byHand, chance(90)));
    } else if (roll < 97) {
      mayReceive(client, "heartbeat", server.heartbeat(id));
    } else {
      mayReceive(client, "leave" + with, server.leave(id, cursor));
      clients.remove(client);
    }
  }

  private @Nullable String chooseCursor(LossyClient client) {
    List<String> seen = client.cursors();
    if (chance(30)) {
      return null;
    }
    return seen.get(chance(85) ? seen.size() - 1 : random.nextInt(seen.size()));
  }

  /** An offset to name. It seldom passes over a record, since that leaves less to check. */
  private int name(int partition) {
    BitSet offsets = accounted.get(partition);
    int offset = random.nextInt(1 + (chance(10) ? ends[partition] : offsets.nextClearBit(0)));
    offsets.set(0, offset);
    return offset;
  }

  private void mayReceive(LossyClient client, String request, LossyResponse response) {
    if (response.refusal() == null && chance(35)) {
      note(request + ": lost", response);
    } else {
      receive(client, request, response);
    }
  }

  private void receive(LossyClient client, String request, LossyResponse response) {
    String refusal = response.refusal();
    note(request + ": " + (refusal == null ? "received" : refusal), response);
    if (refusal != null) {
      assertThat(refusal).as(this::history).isIn(EXPECTED);
      if (refusal.equals("consumer-evicted")) {
        clients.remove(client);
      }
    }
    response.records().forEach(read -> accounted.get(read.partition()).set(read.offset()));
    if (response.cursor() != null) {
      client.cursors().add(response.cursor());
    }
  }

  private void checkCommit(int partition, int offset) {
    int missed = accounted.get(partition).nextClearBit(0);
    if (offset > missed) {
      throw new AssertionError(
          "Partition %s is committed at %s, but nobody received %s. %s"
              .formatted(partition, offset, missed, history()));
    }
  }

  /** A careful successor gets all that the others missed. */
  private void readTheRest() {
    clients.forEach(client -> server.leave(client.id(), null));
    LossyResponse response = server.join(byHand, false, null);
    var successor = new LossyClient(response.id(), false, new ArrayList<>());
    do {
      response = server.poll(successor.id(), response.cursor(), 500);
      receive(successor, "last poll", response);
    } while (!response.records().isEmpty());
    assertThat(accounted.stream().mapToInt(offsets -> offsets.nextClearBit(0)).toArray())
        .as(this::history)
        .isEqualTo(ends);
    server.leave(successor.id(), null);
  }

  private void note(String event, LossyResponse response) {
    tally.merge(event, 1, Integer::sum);
    log.add(event + " " + response);
  }

  private String history() {
    return String.join("\n", log);
  }

  private boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }
}
