package dev.sluice.kafka;

import static dev.sluice.testkit.SharedServerTestBase.eventually;
import static dev.sluice.testkit.SharedServerTestBase.unique;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.FaultyProxy;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.client.TestResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Replicas on one cluster whose settings say little or nothing about each other. */
@OnKafka
@Timeout(120)
@Tag("long")
class ReplicaConflictTest {
  private static final String READINESS = "/actuator/health/readiness";
  private static final String ADVERTISED = "sluice.replicas.advertised-url=";
  private static final String PEERS = "sluice.replicas.peers=";

  private final String name = unique("conflict");
  private final List<TestServer> servers = new ArrayList<>();

  @AfterEach
  void stop() {
    servers.forEach(TestServer::close);
  }

  @Test
  void withoutPeersTheSecondReplicaIsNotReadyAndFencesNothingUntilItIsGivenThem() {
    TestServer first = start();
    TestConsumer consumer = consumerAt(first);
    TestProducer producer = TestProducer.named(first.client(), name);
    TestServer second = start();

    describe(second, consumer).refused(503, "engine-unavailable").saying("not ready");
    new TestProducer(second.client(), producer.id(), producer.epoch())
        .produce(0, name, "{'value':1}")
        .refused(503, "engine-unavailable");

    assertThat(second.client().get(READINESS).expect(503).text())
        .contains(first.url().toString(), "sluice.replicas.peers");
    first.client().get(READINESS).expect(200);
    consumer.poll().has("/rewound", "false");

    describe(start(PEERS + "http://localhost:" + first.url().getPort()), consumer).expect(200);
    consumer.poll().has("/rewound", "false");

    first.close();
    eventually().until(() -> isReady(second));
    describe(second, consumer).expect(200);
  }

  @Test
  void anOwnerThatIsGoneIsReplacedEvenIfAnotherServerHasItsAddress() throws IOException {
    try (var gate = new FaultyProxy()) {
      TestConsumer consumer = consumerAt(start(ADVERTISED + gate.url()));
      TestServer successor = start();
      gate.openTo(successor.url());

      describe(successor, consumer).expect(200);

      successor.client().get(READINESS).expect(200);
      assertThat(gate.requests()).doesNotContain("/v1/");
    }
  }

  @Test
  void aListedUrlThatNowLeadsToAReplicaOfAnotherUrlIsReplaced() throws IOException {
    try (var gate = new FaultyProxy()) {
      TestConsumer consumer = consumerAt(start(ADVERTISED + gate.url()));
      TestServer renamed = start(PEERS + gate.url());
      gate.openTo(renamed.url());

      describe(renamed, consumer).expect(200);
    }
  }

  @Test
  void replicasThatCannotReachEachOtherStopTakingAGroupBackUntilTheyCan() throws IOException {
    try (var firstGate = new FaultyProxy();
        var secondGate = new FaultyProxy()) {
      String peers = PEERS + firstGate.url() + "," + secondGate.url();
      TestServer first = start(ADVERTISED + firstGate.url(), peers);
      TestServer second = start(ADVERTISED + secondGate.url(), peers);
      firstGate.shut();
      secondGate.shut();
      TestConsumer consumer = consumerAt(first);

      TestServer unready = askBothUntilOneIsUnready(first, second, s -> describe(s, consumer));

      assertThat(unready.client().get(READINESS).text()).contains("cannot be reached");
      describe(unready, consumer).refused(503, "engine-unavailable");
      firstGate.openTo(first.url());
      secondGate.openTo(second.url());
      eventually().until(() -> isReady(first) && isReady(second));
    }
  }

  @Test
  void replicasWithOneUrlStopTakingAProducerBack() throws IOException {
    try (var gate = new FaultyProxy()) {
      TestServer first = start(ADVERTISED + gate.url());
      TestServer second = start(ADVERTISED + gate.url());
      first.client().createTopic(name, 1);
      TestProducer producer = TestProducer.named(first.client(), name);
      Function<TestServer, TestResponse> produce =
          server ->
              new TestProducer(server.client(), producer.id(), producer.epoch())
                  .produce(first.client().highWatermarks(name).get(0) / 2, name, "{'value':1}");

      TestServer unready = askBothUntilOneIsUnready(first, second, produce);

      assertThat(unready.client().get(READINESS).text()).contains("also advertises", gate.url());
      produce.apply(unready).refused(503, "engine-unavailable");
      produce.apply(unready == first ? second : first).expect(200);
    }
  }

  private static TestServer askBothUntilOneIsUnready(
      TestServer first, TestServer second, Function<TestServer, TestResponse> request) {
    return eventually()
        .until(
            () ->
                Stream.of(first, second)
                    .filter(server -> request.apply(server).status() == 503 && !isReady(server))
                    .findFirst(),
            Optional::isPresent)
        .orElseThrow();
  }

  private TestConsumer consumerAt(TestServer owner) {
    owner.client().createTopic(name, 1);
    TestConsumer consumer = owner.client().consumer("{'group':'%s','topics':['%s']}", name, name);
    consumer.poll();
    return consumer;
  }

  private static TestResponse describe(TestServer server, TestConsumer consumer) {
    return server.client().get(consumer.path());
  }

  private static boolean isReady(TestServer server) {
    return server.client().get(READINESS).status() == 200;
  }

  private TestServer start(String... settings) {
    TestServer server =
        TestServer.start(
            Stream.concat(Stream.of("sluice.kafka.namespace=" + name), Stream.of(settings))
                .toArray(String[]::new));
    servers.add(server);
    return server;
  }
}
