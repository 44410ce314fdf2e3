package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.SecuredTestBase;
import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.TestClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HealthTest extends SharedServerTestBase {
  @Test
  void aRunningServerIsLiveAndItsEngineReady() {
    http.get("/actuator/health/liveness").expect(200).has("/status", "'UP'");
    http.get("/actuator/health/readiness").expect(200).has("/components/engine/status", "'UP'");
  }

  @Test
  @OnEmbedded
  void aFullDiskRefusesProduceAndShowsInReadinessButNotInLiveness() {
    try (TestServer server = TestServer.start("sluice.storage.min-free-space=1000TB")) {
      TestClient full = server.client();
      full.createTopic(topic, 1);

      full.produce(topic, "{'value':1}").refused(507, "disk-full").has("/retriable", "true");

      assertThat(full.get("/actuator/health/readiness").at("/components/engine/details").toString())
          .contains("free");
      full.get("/actuator/health/liveness").expect(200);
    }
  }

  @Test
  @OnEmbedded
  void withKeysAFaultIsNamedToAnyoneAndDescribedToThoseWhoMaySeeMetrics() {
    String readiness = "/actuator/health/readiness";
    try (TestServer server =
        SecuredTestBase.start(
            SecuredTestBase.key("monitor", "secret-of-the-monitor", "metrics:*"),
            SecuredTestBase.key("app", "secret-of-the-application", "admin:*"),
            Stream.of("sluice.storage.min-free-space=1000TB"))) {
      TestClient anyone = server.client();
      eventually().untilAsserted(() -> anyone.get(readiness).expect(200));

      for (TestClient each :
          List.of(anyone, anyone.as("stale"), anyone.as("secret-of-the-application"))) {
        for (String path : List.of(readiness, readiness + "/engine")) {
          assertThat(each.get(path).expect(200).text())
              .contains("diskFull", "metrics:*")
              .doesNotContain("free");
        }
      }
      assertThat(anyone.as("secret-of-the-monitor").get(readiness).text()).contains("free");
    }
  }
}
