package dev.sluice.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.KafkaTestBase;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.SharedBroker;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;

/** Opens the rows that the first release wrote to Kafka. Their README says what they hold. */
@OnKafka
class FirstReleaseOnKafkaTest extends KafkaTestBase {
  private static final String TOPIC = "first-release";
  private static final String OUTPUT = TOPIC + "-out";

  @Test
  void groupsConsumersAndProducersOpenWhole() throws IOException {
    Properties responses =
        PropertiesLoaderUtils.loadAllProperties("format-1/kafka-responses.properties");
    String topicId = http.createTopic(TOPIC, 2).at("/id").stringValue();
    http.createTopic(OUTPUT, 1);
    http.fill(TOPIC, 0, 0, 8);
    http.fill(TOPIC, 1, 10, 13);
    replayRows(responses.getProperty("topic"), topicId);

    try (var server = TestServer.start("sluice.kafka.namespace=" + topic)) {
      assertOpensWhole(server.client(), responses);
    }
  }

  private static void assertOpensWhole(TestClient http, Properties responses) {
    assertThat(http.get("/v1/groups").strings("groups", "name"))
        .containsExactly("first-etl", "first-live", "first-stopped", "first-v2");
    http.get("/v1/groups/first-stopped")
        .has("/offsets/0/committed", "4")
        .has("/offsets/0/metadata", "'é 1'")
        .has("/offsets/1/committed", "1")
        .has("/lag", "6");
    assertConsumersGoOn(http, responses);
    assertProducersGoOn(http, responses);
  }

  private static void assertConsumersGoOn(TestClient http, Properties responses) {
    String poll = "/v1/consumers/%s/poll";
    TestResponse uncommitted =
        http.post(
            poll.formatted(responses.get("member")),
            "{'cursor':'%s','waitMs':0}",
            responses.get("cursor"));
    assertThat(uncommitted.has("/rewound", "true").values()).containsExactly(6, 7);
    http.get("/v1/groups/first-live").has("/members/0/name", "'worker'");

    assertThat(http.post(poll.formatted(responses.get("seeker")), "{'waitMs':0}").values())
        .containsExactly(12);

    TestResponse v2 = http.get("/consumers/first-v2/instances/one/records?timeout=0").expect(200);
    assertThat(v2.json().valueStream().map(record -> record.get("value").asInt()))
        .containsExactly(5, 6, 7);
  }

  private static void assertProducersGoOn(TestClient http, Properties responses) {
    var etl = new TestProducer(http, "etl", Long.parseLong(responses.getProperty("epoch")));
    List<TestResponse> retries =
        List.of(
            etl.produce(0, OUTPUT, "{'key':'k','value':20},{'value':21}"),
            etl.transact(1, responses.getProperty("transaction")));
    for (int sequence = 0; sequence < retries.size(); sequence++) {
      String first = responses.getProperty("receipt" + sequence);
      assertThat(retries.get(sequence).expect(200).text())
          .isEqualTo(first.replace("\"duplicate\":false", "\"duplicate\":true"));
    }
    http.get("/v1/groups/first-etl").has("/offsets/0/committed", "3");

    etl.produce(0, OUTPUT, "{'value':99}").refused(409, "sequence-reused");
    new TestProducer(http, "etl", 0)
        .produce(2, OUTPUT, "{'value':9}")
        .refused(409, "producer-fenced");
    etl.produce(2, OUTPUT, "{'value':24}").has("/duplicate", "false");
    assertThat(TestProducer.named(http, "gone").epoch()).isPositive();
  }

  /** Kafka chooses a topic's id, so the rows get that of the test's topic in place of their own. */
  private void replayRows(String oldTopicId, String newTopicId) throws IOException {
    String prefix = "__" + topic + "_";
    Map.of("groups", 16, "directory", 1, "producers", 1)
        .forEach(
            (name, partitions) -> {
              var internal = new NewTopic(prefix + name, partitions, (short) 1);
              internal.configs(Map.of("cleanup.policy", "compact"));
              done(admin().createTopics(List.of(internal)).all());
            });
    String rows =
        new ClassPathResource("format-1/kafka-rows.txt")
            .getContentAsString(UTF_8)
            .replace(oldTopicId.replace("-", ""), newTopicId.replace("-", ""));
    Map<String, Object> config =
        Map.of("bootstrap.servers", SharedBroker.get().address(), "linger.ms", 0);
    var bytes = new ByteArraySerializer();
    try (var producer = new KafkaProducer<>(config, bytes, bytes)) {
      for (String line : rows.lines().toList()) {
        String[] row = line.split(" ", -1);
        byte[] key = HexFormat.of().parseHex(row[2]);
        byte[] value = row[3].equals("-") ? null : HexFormat.of().parseHex(row[3]);
        done(
            producer.send(
                new ProducerRecord<>(prefix + row[0], Integer.valueOf(row[1]), key, value)));
      }
    }
  }
}
