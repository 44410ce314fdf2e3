package dev.sluice.security;

import static dev.sluice.testkit.SecuredTestBase.EVERY_GRANT;
import static dev.sluice.testkit.SecuredTestBase.ROOT;
import static dev.sluice.testkit.SecuredTestBase.key;
import static dev.sluice.testkit.SharedServerTestBase.eventually;
import static dev.sluice.testkit.SharedServerTestBase.unique;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.FaultyProxy;
import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.SecuredTestBase;
import dev.sluice.testkit.TestCertificate;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementServerProperties;

/** Servers as they run in production: with TLS and keys, through restarts and takeovers. */
@Timeout(120)
class TlsTest {
  private static final String CONFINED = "secret-of-a-confined-key";
  private static final String ONE = "{'value':1}";

  private final String topic = unique("granted");
  private final String secret = unique("withheld");
  private final String group = unique("group");
  private final TestCertificate certificate;

  TlsTest(@TempDir Path folder) throws Exception {
    certificate = new TestCertificate(folder);
  }

  @Test
  @OnEmbedded
  void keysHoldOnBothPortsAndAPatternStaysConfinedAfterARestart() {
    try (TestServer server = start("management.server.port=0")) {
      assertThat(server.context().getBean(ManagementServerProperties.class).getAddress())
          .as("the second port is on the address of the first")
          .hasToString("/127.0.0.1");
      TestClient client = certificate.client(server.url().getPort());
      TestClient management =
          certificate.client(
              server
                  .context()
                  .getEnvironment()
                  .getRequiredProperty("local.management.port", int.class));
      String large = "x".repeat(600_000);
      client.as(ROOT).produce(topic, "{'value':'%s'}", large).expect(200);
      TestConsumer consumer = client.as(CONFINED).consumer("{'group':'%s','pattern':'.*'}", group);

      consumer.poll().has("/records/0/value", "'%s'", large);
      assertThat(server.client().as(ROOT).get("/v1/topics").status()).isEqualTo(400);
      management.get("/actuator/health/liveness").expect(200);
      management.get("/actuator").refused(401, "unauthenticated");
      management.as(CONFINED).get("/actuator").refused(403, "forbidden");
      management.as(ROOT).get("/actuator").expect(200);

      server.restart();
      eventually().ignoreExceptions().until(() -> client.get("/actuator").status() == 401);
      assertStillConfined(client.as(ROOT), consumer);
    }
  }

  @Test
  @OnEmbedded
  void aLargeDeliveryOfRestV2IsWholeOverTlsAndComesAgainOnlyAfterAReset() throws IOException {
    try (TestServer server = start()) {
      TestClient root = certificate.client(server.url().getPort()).as(ROOT);
      for (int i = 0; i < 8; i++) {
        root.produce(topic, "{'value':'%s'}", "x".repeat(1_000_000)).expect(200);
      }
      RestV2Client.TestInstance instance = new RestV2Client(root).subscribed(group, topic, "");
      String poll =
          "GET %s/records?max_bytes=9000000 HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nConnection: close\r\n\r\n"
              .formatted(instance.path(), ROOT);

      for (boolean whole : List.of(false, true)) {
        try (var plain = new Socket(server.url().getHost(), server.url().getPort())) {
          Socket tls =
              certificate
                  .context()
                  .getSocketFactory()
                  .createSocket(plain, "127.0.0.1", plain.getPort(), false);
          tls.getOutputStream().write(poll.getBytes(UTF_8));
          assertThat(tls.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 200");
          if (whole) {
            assertThat(tls.getInputStream().readAllBytes())
                .hasSizeGreaterThan(8_000_000)
                .asString(UTF_8)
                .endsWith("]\r\n0\r\n\r\n");
          }
        }
      }

      assertThat(instance.values()).isEmpty();
    }
  }

  @Test
  @OnKafka
  void theOwnerJudgesAForwardedRequestAndAPatternStaysConfinedAfterATakeover() throws Exception {
    String namespace = "sluice.kafka.namespace=" + unique("tls");
    try (var gate = new FaultyProxy()) {
      String ownersUrl = gate.url().replace("http:", "https:");
      String advertised = "sluice.replicas.advertised-url=";
      try (TestServer owning = start(namespace, advertised + ownersUrl);
          TestServer passing =
              start(
                  namespace,
                  advertised + "https://127.0.0.1:1",
                  "sluice.replicas.peers=" + ownersUrl)) {
        gate.openTo(owning.url());
        TestClient owner = certificate.client(owning.url().getPort()).as(ROOT);
        TestClient other = certificate.client(passing.url().getPort());
        owner.produce(topic, ONE).expect(200);
        TestConsumer closed = owner.consumer("{'group':'%s','topics':['%s']}", group, secret);
        closed.poll();

        other.post(closed.path() + "/poll", "{}").refused(401, "unauthenticated");
        other
            .postBytes(closed.path() + "/poll", new byte[0], "Sluice-Forwarded", "true")
            .expect(401);
        assertThat(gate.requests()).isEmpty();
        other.as(CONFINED).post(closed.path() + "/poll", "{}").refused(403, "forbidden");
        TestConsumer consumer = other.as(CONFINED).consumer("{'group':'%s','pattern':'.*'}", group);
        assertThat(consumer.poll().values()).containsExactly(1);
        assertThat(gate.requests()).isNotEmpty().doesNotContain(CONFINED);
        closed.poll().has("/rewound", "false"); // So its owner is still the same.

        gate.shut();
        eventually().until(() -> consumer.describe().status() == 200);
        assertStillConfined(other.as(ROOT), consumer);
      }
    }
  }

  private void assertStillConfined(TestClient root, TestConsumer consumer) {
    root.produce(secret + "-later", ONE).expect(200);
    root.produce(topic + "-later", ONE).expect(200);

    eventually().until(() -> consumer.partitions().size() > 1);
    TestResponse polled = consumer.poll().has("/rewound", "true");
    assertThat(polled.strings("assignment", "topic")).containsExactly(topic, topic + "-later");
  }

  private TestServer start(String... settings) {
    return SecuredTestBase.start(
        certificate.settings(),
        key("root", ROOT, EVERY_GRANT),
        key("confined", CONFINED, "consume:" + topic + "*,group:" + group),
        Stream.of("sluice.topics.auto-create=true"),
        Stream.of(settings));
  }
}
