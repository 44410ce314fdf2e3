package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HealthTest extends Behaviour {
  @Test
  void aRunningServerIsLiveAndItsEngineReady() {
    http.get("/actuator/health/liveness").expect(200).has("/status", "'UP'");
    http.get("/actuator/health/readiness").expect(200).has("/components/engine/status", "'UP'");
  }

  @Test
  @OnEmbedded
  void aFullDiskRefusesProduceAndShowsInReadinessButNotInLiveness() {
    try (TestServer server = TestServer.start("sluice.storage.min-free-space=1000TB")) {
      Client full = server.client();
      full.createTopic(topic, 1);

      full.produce(topic, "{'value':1}").refused(507, "disk-full").has("/retriable", "true");

      assertThat(full.get("/actuator/health/readiness").at("/components/engine/details").toString())
          .contains("free");
      full.get("/actuator/health/liveness").expect(200);
    }
  }
}
