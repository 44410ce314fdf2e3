package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A group of 1,000 members on 10,000 partitions takes one more, who gets its share at once. */
final class RebalanceScenario implements BenchScenario {
  private static final String TOPIC = "rebalance";
  private static final String FIGURE = "join";
  private static final int PARTITIONS_EACH = 10;
  private static final BenchRequest JOIN =
      BenchRequest.post(
          "/v1/consumers",
          """
          {"group": "rebalance", "topics": ["rebalance"],
           "sessionTimeoutMs": 1800000, "maxPollIntervalMs": 1800000}
          """);

  @Override
  public String name() {
    return TOPIC;
  }

  @Override
  public void measure(BenchHarness harness) {
    BenchServer server = harness.sluice();
    int members = harness.options().size(1000, 10);
    server.createTopic(TOPIC, members * PARTITIONS_EACH);
    try (BenchConnection connection = server.connect()) {
      // Building the group is the warm-up.
      List<JsonNode> group =
          Stream.generate(() -> connection.call(JOIN).json()).limit(members).toList();
      harness.repeat(
          run ->
              server
                  .profiled(
                      name(),
                      () -> Latencies.of(run.length().dividedBy(2), () -> joinAndLeave(connection)))
                  .record(run, FIGURE));
      assertThat(server.call("GET", "/v1/groups/" + TOPIC, "").get("members").size())
          .as("members")
          .isEqualTo(members);
      server.deleteTopic(TOPIC);
      group.forEach(member -> leave(connection, member));
    }
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return List.of(
        PerformanceTarget.under(
            "Join a group of 1,000, p50", results.bar(FIGURE + " p50", "Sluice"), 100));
  }

  private static long joinAndLeave(BenchConnection connection) {
    long nanos = Latencies.time(() -> connection.call(JOIN));
    JsonNode member = connection.json();
    assertThat(member.get("assignment").size())
        .as("partitions of the new member")
        .isBetween(PARTITIONS_EACH - 1, PARTITIONS_EACH);
    leave(connection, member);
    return nanos;
  }

  private static void leave(BenchConnection connection, JsonNode member) {
    connection.call(BenchRequest.of("DELETE", "/v1/consumers/" + member.get("id").asString(), ""));
  }
}
