package dev.sluice.group;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Consumers.View;
import dev.sluice.engine.Interest;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.group.LossyClients.Read;
import dev.sluice.group.LossyClients.Response;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Runs {@link LossyClients} on a group in memory. {@code -Dschedules=N} runs more. */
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

  private static final class InMemory implements LossyClients.Server {
    private static final String TOPIC = "orders";

    private final Host host = new Host();
    private int joined;

    InMemory() {
      host.growTopic(TOPIC, LossyClients.PARTITIONS);
    }

    @Override
    public void produce(int partition, int records) {
      host.produce(host.logs.partition(at(partition)), records);
    }

    @Override
    public Response join(boolean byHand, boolean autoCommit, @Nullable String name) {
      String id = "c" + joined++;
      var options = new Options().autoCommit(autoCommit).name(name).build();
      return show(id, g -> g.join(id, options, wholeTopic(byHand), host.now));
    }

    @Override
    public Response poll(String id, @Nullable String cursor, int maxRecords) {
      return answer(
          id,
          g -> {
            Delivery delivery = host.attempt(g.beginPoll(id, cursor, host.now), maxRecords, true);
            return new Response(null, id, delivery.cursor(), recordsOf(delivery));
          });
    }

    @Override
    public Response commit(String id, @Nullable String cursor) {
      return run(id, g -> g.commitCursor(id, cursor, host.now));
    }

    @Override
    public Response commitOffset(String id, int partition, int offset) {
      return run(id, g -> g.commitOffsets(id, offsets(partition, offset), host.now));
    }

    @Override
    public Response transact(String id, String cursor) {
      Response checked = run(id, g -> g.checkTransaction(id, cursor, host.now));
      return checked.refusal() == null ? commit(id, cursor) : checked;
    }

    @Override
    public Response seek(
        String id, @Nullable String cursor, int partition, @Nullable Integer offset) {
      return show(
          id,
          g -> {
            g.dropUnreceived(id, cursor, host.now);
            return offset == null
                ? g.seekToCommitted(id, List.of(at(partition)), host.now)
                : g.seekToOffsets(id, offsets(partition, offset), host.now);
          });
    }

    @Override
    public Response describe(String id) {
      return show(id, g -> g.describe(id, host.now));
    }

    @Override
    public Response change(String id, boolean byHand, boolean reads) {
      Interest interest = reads ? wholeTopic(byHand) : new Interest.Nothing();
      return show(id, g -> g.change(id, interest, host.now));
    }

    @Override
    public Response heartbeat(String id) {
      return run(id, g -> g.heartbeat(id, host.now));
    }

    @Override
    public Response leave(String id, @Nullable String cursor) {
      return run(id, g -> g.leave(id, cursor, host.now));
    }

    @Override
    public void disturb(SplittableRandom random) {
      if (random.nextInt(5) == 0) {
        host.restart();
      } else {
        host.pass(random.nextInt(2 * Options.HANDOVER_MS));
      }
    }

    @Override
    public Map<Integer, Integer> committed() {
      return host.offsets.entrySet().stream()
          .collect(
              toMap(each -> each.getKey().partition(), each -> (int) each.getValue().offset()));
    }

    private Response run(String id, Consumer<Group> request) {
      return answer(
          id,
          g -> {
            request.accept(g);
            return new Response(null, id, null, List.of());
          });
    }

    private Response show(String id, Function<Group, View> request) {
      return answer(id, g -> new Response(null, id, request.apply(g).cursor(), List.of()));
    }

    private Response answer(String id, Function<Group, Response> request) {
      try {
        return host.evictions.containsKey(id)
            ? Response.refused("consumer-evicted")
            : host.call(request);
      } catch (SluiceException e) {
        return Response.refused(e.code().code());
      }
    }

    private static List<Read> recordsOf(Delivery delivery) {
      return delivery.slices().stream()
          .flatMap(
              slice ->
                  LongStream.range(slice.fromOffset(), slice.nextOffset())
                      .mapToObj(offset -> new Read(slice.partition().partition(), (int) offset)))
          .toList();
    }

    private static Interest wholeTopic(boolean byHand) {
      return byHand
          ? new Interest.ByHand(
              IntStream.range(0, LossyClients.PARTITIONS).mapToObj(InMemory::at).toList())
          : new Interest.Named(List.of(TOPIC));
    }

    private static List<PartitionOffset> offsets(int partition, int offset) {
      return List.of(new PartitionOffset(at(partition), offset));
    }

    private static TopicPartition at(int partition) {
      return new TopicPartition(TOPIC, partition);
    }
  }
}
