package dev.sluice.history;

import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.BrokerProcess;
import dev.sluice.testkit.process.LocalCluster;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.awaitility.Awaitility;
import tools.jackson.databind.JsonNode;

/** Kills the leader of an output partition, and follows its in-sync set through the API. */
final class LeaderFault implements Runnable {
  private static final String PARTITION = "/v1/topics/%s/partitions/0";

  private final LocalCluster cluster;
  private final Consumer<String> notes;

  LeaderFault(LocalCluster cluster, Consumer<String> notes) {
    this.cluster = cluster;
    this.notes = notes;
  }

  @Override
  public void run() {
    JsonNode before = await("all replicas are in sync", LeaderFault::isWhole);
    BrokerProcess leader = cluster.brokers().get(before.get("leader").asInt());
    leader.kill();
    JsonNode without =
        await(
            "another broker leads, and the dead one is out of sync",
            partition ->
                ids(partition, "osr").contains(leader.id())
                    && ids(partition, "isr").contains(partition.path("leader").asInt(-1)));
    leader.start();
    JsonNode after = await("the restarted broker is in sync", LeaderFault::isWhole);
    notes.accept(
        "leader %s killed: ISR %s, then %s under leader %s, then %s"
            .formatted(
                leader.id(),
                ids(before, "isr"),
                ids(without, "isr"),
                without.get("leader"),
                ids(after, "isr")));
  }

  private JsonNode await(String what, Predicate<JsonNode> condition) {
    TestClient http = cluster.gateways().get(0).client();
    return Awaitility.await(what)
        .pollInterval(Duration.ofMillis(250))
        .atMost(Duration.ofSeconds(90))
        .until(
            () -> http.get(PARTITION.formatted(Transfers.OUTPUTS.get(0))),
            (TestResponse reply) -> reply.status() == 200 && condition.test(reply.json()))
        .json();
  }

  private static boolean isWhole(JsonNode partition) {
    return ids(partition, "isr").size() == 3 && partition.hasNonNull("leader");
  }

  private static List<Integer> ids(JsonNode partition, String list) {
    return partition.get(list).valueStream().map(JsonNode::asInt).sorted().toList();
  }
}
