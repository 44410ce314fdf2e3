package dev.sluice.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.KafkaTestBase;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.SharedBroker;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Pins the rows about topics and produce in the table of differences in docs/kafka.md. */
@OnKafka
class KafkaDifferencesTest extends KafkaTestBase {
  @Test
  void theClusterNamesItsBrokersAndNoLogEndOffset() {
    TestResponse cluster = http.get("/v1/cluster").has("/engine", "'kafka'");

    assertThat(cluster.at("/brokers/0/host").stringValue() + ":" + cluster.at("/brokers/0/port"))
        .isEqualTo(SharedBroker.get().address());
    http.createTopic(topic, 1).has("/partitions/0/logEndOffset", "null");
  }

  @Test
  void aRequestCanFailInPartAndThenSaysWhichRecordsAreWritten() {
    createNatively(2, Map.of("message.timestamp.before.max.ms", "3600000", "retention.ms", "-1"));
    String tooOld = "{'partition':1,'value':2,'timestamp':5}";

    http.produce(topic, "{'partition':0,'value':1}," + tooOld)
        .refused(503, "engine-unavailable")
        .has("/outcome", "'unknown'")
        .has("/offsets", "[{'partition':0,'offset':0},{'partition':1,'offset':null}]");
    http.produce(topic, tooOld)
        .refused(400, "invalid-request")
        .has("/outcome", "'not-written'")
        .lacks("/offsets");

    http.fill(topic, 1, 0, 1);
    assertThat(http.highWatermarks(topic)).containsExactly(1, 1);
  }

  @Test
  void theSizeLimitCountsKafkasFramingAndIsJudgedBeforeAnythingIsSent() {
    http.post("/v1/topics", "{'name':'%s','config':{'max.message.bytes':1000}}", topic).expect(201);

    http.produce(topic, "{'value':1},{'value':%s}", "1".repeat(931))
        .refused(413, "record-too-large")
        .saying("1001 bytes", "framing");
    http.produce(topic, "{'value':%s}", "1".repeat(930)).has("/offsets/0/offset", "0");
  }

  @Test
  void manyRecordsFitATopicWhoseLimitIsFarBelowABatch() {
    http.post("/v1/topics", "{'name':'%s','config':{'max.message.bytes':1000}}", topic).expect(201);

    http.fill(topic, 0, 0, 5_000);

    assertThat(http.read(topic, 0, "maxRecords=5000").values())
        .isEqualTo(IntStream.range(0, 5_000).boxed().toList());
  }

  @Test
  @DisabledIfSystemProperty(
      named = "test.kafka.release",
      matches = "3.*",
      disabledReason = "Kafka takes small segments before 4.0")
  void aChangeThatKafkaRefusesChangesNothing() {
    http.createTopic(topic, 1);

    http.patch(path, "{'partitions':2,'config':{'segment.bytes':2048}}")
        .refused(400, "invalid-request")
        .saying("segment.bytes", "1048576");
    http.patch(path, "{'partitions':2,'config':{'min.insync.replicas':2}}")
        .invalid("config.min.insync.replicas");

    http.get(path).has("/partitionCount", "1");
  }

  @Test
  void aSettingThatIsResetReturnsToSluicesDefaultAndNotTheBrokers() {
    http.post("/v1/topics", "{'name':'%s','config':{'max.message.bytes':1000}}", topic).expect(201);

    http.patch(path, "{'resetConfig':['max.message.bytes']}")
        .has("/config/max.message.bytes", "'1048576'");
  }

  @Test
  void everySettingCanBeChanged() {
    String config =
        """
        {'cleanup.policy':'delete,compact', 'compression.type':'uncompressed',
         'delete.retention.ms':'0', 'index.interval.bytes':'0', 'max.message.bytes':'5',
         'message.timestamp.type':'LogAppendTime', 'min.cleanable.dirty.ratio':'1.0E-4',
         'min.insync.replicas':'1', 'retention.bytes':'7', 'retention.ms':'-1',
         'segment.bytes':'1048576', 'segment.ms':'60000'}
        """;
    http.createTopic(topic, 1);

    http.patch(path, "{'config':" + config + "}").has("/config", config);
  }

  @Test
  void namesThatDifferOnlyInADotAndAnUnderscoreCollide() {
    http.createTopic(topic + ".a", 1);

    http.post("/v1/topics", "{'name':'%s_a'}", topic)
        .refused(400, "invalid-request")
        .saying("collides");
  }

  @Test
  void recordsCannotBeDeletedFromATopicThatIsOnlyCompacted() {
    http.post("/v1/topics", "{'name':'%s','config':{'cleanup.policy':'compact'}}", topic)
        .expect(201);
    http.produce(topic, "{'key':'k','value':1}").expect(200);

    http.delete(path + "/partitions/0/records?before=1")
        .refused(400, "invalid-request")
        .saying("cleanup.policy");
  }

  @Test
  void aTopicWithAReservedNameIsNotShown() {
    String reserved = "__" + topic;
    done(admin().createTopics(List.of(new NewTopic(reserved, 1, (short) 1))).all());
    http.createTopic("a" + topic, 1);

    assertThat(http.get("/v1/topics").strings("topics", "name"))
        .contains("a" + topic)
        .noneMatch(name -> name.startsWith("__"));
    http.get("/v1/topics/" + reserved).invalid("topic");
  }

  @Test
  void theClusterLimitsItsPartitionsAndMakesItsBackups(@TempDir Path backups) {
    try (var server =
        TestServer.start("sluice.limits.partitions=1", "sluice.storage.backup-dir=" + backups)) {
      server.client().createTopic(topic, 2);
      server.client().post("/v1/backups", "{}").refused(409, "backups-disabled").saying("Kafka");
    }
    http.post("/v1/backups", "{}").refused(409, "backups-disabled").saying("Kafka");
  }
}
