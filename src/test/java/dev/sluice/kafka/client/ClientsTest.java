package dev.sluice.kafka.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.behaviour.OnKafka;
import dev.sluice.engine.Limits;
import dev.sluice.kafka.BrokerProcess;
import dev.sluice.kafka.KafkaOptions;
import dev.sluice.kafka.SharedBroker;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Node;
import org.junit.jupiter.api.Test;

@OnKafka
class ClientsTest {
  @Test
  void aReplacementFindsTheClusterThoughTheConfiguredBrokerIsGone() {
    URI alive = URI.create("kafka://" + SharedBroker.get().address());
    String gone = "127.0.0.1:" + BrokerProcess.freePorts(1)[0];
    var options =
        new KafkaOptions(
            gone, "clients", "", ClientProperties.of(Map.of()), Limits.DEFAULTS, Duration.ZERO, 1);
    try (var clients = new Clients(options)) {
      Admin old = clients.admin("role");

      clients.replace("role", old, List.of(new Node(0, alive.getHost(), alive.getPort())));

      await().until(() -> !clients.admin("role").equals(old));
      assertThat(Failures.await(clients.admin("role").describeCluster().nodes())).hasSize(1);
    }
  }
}
