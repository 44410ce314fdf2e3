package dev.sluice.coordinator.group;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.Consumers.ConsumerInfo;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Consumers.Seek;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.testkit.ConsumerOptionsBuilder;
import dev.sluice.testkit.LossyClients;
import dev.sluice.testkit.LossyClients.DeliveredRecord;
import dev.sluice.testkit.LossyClients.LossyResponse;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs {@link LossyClients} on a group in memory. {@code -Dschedules=N} runs more. */
@Tag("long")
class LostResponsesTest {
  private static final int RUNS = Integer.getInteger("schedules", 2_000);

  @Test
  void noCommitPassesARecordThatNobodyReceived() {
    var tally = new TreeMap<String, Integer>();

    for (long seed = 0; seed < RUNS; seed++) {
      new LossyClients(new InMemory(), seed, tally).run(120);
    }

    assertThat(tally)
        .containsKeys(
            "poll without a cursor: cursor-required",
            "commit without a cursor: cursor-required",
            "commit without a cursor: received",
            "commit with a cursor: stale-cursor",
            "poll with a cursor: consumer-evicted",
            "seek without a cursor: lost",
            "transaction: received");
  }

  private static final class InMemory implements LossyClients.GroupUnderTest {
    private static final String TOPIC = "orders";

    private final GroupHarness host = new GroupHarness();
    private int joined;

    InMemory() {
      host.growTopic(TOPIC, LossyClients.PARTITIONS);
    }

    @Override
    public void produce(int partition, int records) {
      host.produce(host.logs.partition(at(partition)), records);
    }

    @Override
    public LossyResponse join(boolean byHand, boolean autoCommit, @Nullable String name) {
      String id = "c" + joined++;
      var options = new ConsumerOptionsBuilder().autoCommit(autoCommit).name(name).build();
      return show(id, g -> g.membership.join(id, options, wholeTopic(byHand), host.now));
    }

    @Override
    public LossyResponse poll(String id, @Nullable String cursor, int maxRecords) {
      return answer(
          id,
          g -> {
            Delivery delivery =
                host.attempt(g.polls.begin(id, cursor, false, host.now), maxRecords, true);
            return new LossyResponse(null, id, delivery.cursor(), recordsOf(delivery));
          });
    }

    @Override
    public LossyResponse commit(String id, @Nullable String cursor) {
      return run(id, g -> g.commits.cursor(id, cursor, host.now));
    }

    @Override
    public LossyResponse commitOffset(String id, int partition, int offset) {
      return run(id, g -> g.commits.offsets(id, offsets(partition, offset), host.now));
    }

    @Override
    public LossyResponse transact(String id, String cursor) {
      LossyResponse checked = run(id, g -> g.commits.checkTransaction(id, cursor, host.now));
      return checked.refusal() == null ? commit(id, cursor) : checked;
    }

    @Override
    public LossyResponse seek(
        String id, @Nullable String cursor, int partition, @Nullable Integer offset) {
      return show(
          id,
          g -> {
            Seek seek =
                offset == null
                    ? new Seek.ToCommitted(List.of(at(partition)))
                    : new Seek.ToOffsets(offsets(partition, offset));
            return g.seeks.seek(id, cursor, seek, Map.of(), host.now);
          });
    }

    @Override
    public LossyResponse describe(String id) {
      return show(id, g -> g.views.consumer(id, host.now));
    }

    @Override
    public LossyResponse change(String id, boolean byHand, boolean reads) {
      Subscription interest = reads ? wholeTopic(byHand) : new Subscription.None();
      return show(id, g -> g.membership.change(id, interest, host.now));
    }

    @Override
    public LossyResponse heartbeat(String id) {
      return run(id, g -> g.views.heartbeat(id, host.now));
    }

    @Override
    public LossyResponse leave(String id, @Nullable String cursor) {
      return run(id, g -> g.membership.leave(id, cursor, host.now));
    }

    @Override
    public void disturb(SplittableRandom random) {
      if (random.nextInt(5) == 0) {
        host.restart();
      } else {
        host.pass(random.nextInt(2 * ConsumerOptionsBuilder.HANDOVER_MS));
      }
    }

    @Override
    public Map<Integer, Integer> committed() {
      return host.offsets.entrySet().stream()
          .collect(
              toMap(each -> each.getKey().partition(), each -> (int) each.getValue().offset()));
    }

    private LossyResponse run(String id, Consumer<ConsumerGroup> request) {
      return answer(
          id,
          g -> {
            request.accept(g);
            return new LossyResponse(null, id, null, List.of());
          });
    }

    private LossyResponse show(String id, Function<ConsumerGroup, ConsumerInfo> request) {
      return answer(id, g -> new LossyResponse(null, id, request.apply(g).cursor(), List.of()));
    }

    private LossyResponse answer(String id, Function<ConsumerGroup, LossyResponse> request) {
      try {
        return host.evictions.containsKey(id)
            ? LossyResponse.refused("consumer-evicted")
            : host.call(request);
      } catch (SluiceException e) {
        return LossyResponse.refused(e.code().code());
      }
    }

    private static List<DeliveredRecord> recordsOf(Delivery delivery) {
      return delivery.slices().stream()
          .flatMap(
              slice ->
                  LongStream.range(slice.fromOffset(), slice.nextOffset())
                      .mapToObj(
                          offset ->
                              new DeliveredRecord(slice.partition().partition(), (int) offset)))
          .toList();
    }

    private static Subscription wholeTopic(boolean byHand) {
      return byHand
          ? new Subscription.Manual(
              IntStream.range(0, LossyClients.PARTITIONS).mapToObj(InMemory::at).toList())
          : new Subscription.ByName(List.of(TOPIC));
    }

    private static List<PartitionOffset> offsets(int partition, int offset) {
      return List.of(new PartitionOffset(at(partition), offset));
    }

    private static TopicPartition at(int partition) {
      return new TopicPartition(TOPIC, partition);
    }
  }
}
