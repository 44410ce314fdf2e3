package dev.sluice.cli.migrate;

import static dev.sluice.testkit.storage.OfflineToolScenario.filesUnder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.Sluice;
import dev.sluice.embedded.directory.DataDirectoryException;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.testkit.ConsumerTestBase;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.TestMigrations;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.SharedBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Fills an embedded server, migrates its directory, and looks through the Kafka engine. */
@OnKafka
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class MigrationTest extends ConsumerTestBase {
  private static final int BULK_RECORDS = 64;
  private static final String BULK_VALUE = "x".repeat(500_000);

  private final String namespace = "m-" + UUID.randomUUID();
  private final List<String> said = new ArrayList<>();
  @TempDir Path folder;

  @Test
  void recordsSettingsAndCommitsArriveAndTheDirectoryIsUntouched() throws IOException {
    String stamped = topic + "-stamped";
    List<JsonNode> plainRecords;
    List<JsonNode> stampedRecords;
    try (TestServer old = embedded()) {
      TestClient client = old.client();
      client.createTopic(topic, 3);
      client.fill(topic, 0, 0, 10);
      client.deleteRecords(topic, 0, 4);
      client
          .produce(
              topic,
              "{'partition':1,'key':'k','value':null,'headers':[{'key':'h','value':'1'},{'key':'h','value':null}]}")
          .expect(200);
      client.produce(topic, "{'partition':1,'value':'%s'}", "x".repeat((1 << 20) - 2)).expect(200);
      client
          .post(
              "/v1/topics",
              "{'name':'%s','partitions':1,'config':{'message.timestamp.type':'LogAppendTime','compression.type':'gzip','segment.bytes':'1024'}}",
              stamped)
          .expect(201);
      client.fill(stamped, 0, 0, 3);
      client.put(groupPath + "/offsets", offsets(0, 7)).expect(200);
      client.put(groupPath + "-done/offsets", offsets(0, 10)).expect(200);
      plainRecords = records(client, topic, 3);
      stampedRecords = records(client, stamped, 1);
    }
    var before = filesUnder(data());

    migrate();

    assertThat(filesUnder(data())).isEqualTo(before);
    assertThat(records(http, topic, 3)).hasSize(8).isEqualTo(plainRecords);
    assertThat(records(http, stamped, 1)).hasSize(3).isEqualTo(stampedRecords);
    assertThat(http.get("/v1/topics/" + stamped).text())
        .contains(
            "\"LogAppendTime\"",
            "\"gzip\"",
            "\"segment.bytes\":\"1048576\"",
            "\"retention.ms\":\"604800000\"");
    assertThat(firstPartition(group)).containsExactly(7, 8, 9);
    http.fill(topic, 0, 10, 11);
    assertThat(firstPartition(group + "-done")).containsExactly(10);
    assertThat(said)
        .contains(topic + ": verified. Records on each side: 8. Partitions: 3. Groups: 2.");

    migrate();

    assertThat(said).contains(topic + ": copied and verified by an earlier run.");
    assertThat(records(http, topic, 3)).hasSize(9);
  }

  @Test
  void commitsBecomeSluicesOwnAndSoOutliveKafkasCopy() throws IOException {
    try (TestServer old = embedded()) {
      old.client().createTopic(topic, 1);
      old.client().fill(topic, 0, 0, 5);
      old.client()
          .put(
              groupPath + "/offsets",
              "{'offsets':[{'topic':'%s','partition':0,'offset':3,'metadata':'m'}]}",
              topic)
          .expect(200);
    }

    try (TestServer running = TestServer.start("sluice.kafka.namespace=" + namespace);
        Admin admin = SharedBroker.get().admin()) {
      TestClient client = running.client();
      client.get(groupPath).refused(404, "group-not-found"); // It owns the group's shard now.
      migrate();
      KafkaFailures.await(admin.deleteConsumerGroups(List.of(group)).all()); // As expiry does.

      assertThat(client.get("/v1/groups").strings("groups", "name")).containsExactly(group);
      eventually()
          .untilAsserted(
              () ->
                  client
                      .get(groupPath)
                      .has("/offsets/0/committed", "3")
                      .has("/offsets/0/metadata", "'m'"));
    }
  }

  @Test
  void retentionIsRaisedWhereKafkaWouldDeleteRecordsAtOnce() throws IOException {
    Duration age = Duration.ofDays(30);
    try (TestServer old = embedded()) {
      old.client().createTopic(topic, 1);
      long timestamp = System.currentTimeMillis() - age.toMillis();
      old.client().produce(topic, "{'value':1},{'value':2,'timestamp':%s}", timestamp).expect(200);
    }

    migrate();

    String retention = http.get("/v1/topics/" + topic).at("/config/retention.ms").stringValue();
    assertThat(Duration.ofMillis(Long.parseLong(retention)))
        .isBetween(age.plusDays(7), age.plusDays(8));
    assertThat(said).anyMatch(line -> line.contains("raised from 604800000 to " + retention));
  }

  @Test
  void soIsALimitOnSizeThatOnlyTheUncompressedCopyExceeds() throws IOException {
    try (TestServer old = embedded()) {
      old.client()
          .post(
              "/v1/topics",
              "{'name':'%s','config':{'compression.type':'gzip','retention.bytes':100000}}",
              topic)
          .expect(201);
      old.client().produce(topic, "{'value':'%s'}", BULK_VALUE).expect(200);
    }

    migrate();

    TestResponse copy = http.get("/v1/topics/" + topic);
    assertThat(copy.at("/partitions/0/sizeBytes").asLong()).isGreaterThan(100_000);
    assertThat(Long.parseLong(copy.at("/config/retention.bytes").stringValue()))
        .isBetween((long) BULK_VALUE.length(), 2L * BULK_VALUE.length());
  }

  @Test
  void aTopicThatIsDeletedDuringItsCopyStaysDeleted() throws Exception {
    try (TestServer old = embedded()) {
      old.client().createTopic(topic, 1);
      old.client().fill(topic, 0, 0, 3);
    }
    var deleted = new CountDownLatch(1);
    DoubleConsumer delete =
        share -> {
          if (deleted.getCount() > 0) {
            http.delete("/v1/topics/" + topic).expect(204);
            deleted.countDown();
          }
        };
    ExecutorService thread = Executors.newSingleThreadExecutor();
    try {
      var unused =
          thread.submit(
              () -> TestMigrations.run(data(), SharedBroker.get().address(), namespace, delete));
      assertThat(deleted.await(1, TimeUnit.MINUTES)).isTrue();

      eventually()
          .during(Duration.ofSeconds(1))
          .until(() -> http.get("/v1/topics/" + topic).status() == 404);
    } finally {
      thread.shutdownNow();
      assertThat(thread.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    }
  }

  @Test
  void aCommitInACompactedGapMovesToTheNextRecord() throws IOException {
    List<Integer> kept;
    try (TestServer old = embedded("sluice.storage.cleanup-interval=50ms")) {
      TestClient client = old.client();
      client
          .post(
              "/v1/topics",
              "{'name':'%s','partitions':1,'config':{'cleanup.policy':'compact','segment.ms':'1','min.cleanable.dirty.ratio':'0'}}",
              topic)
          .expect(201);
      client
          .produce(
              topic,
              "{'key':'a','value':0},{'key':'b','value':1},{'key':'b','value':2},{'key':'b','value':3}")
          .expect(200);
      client.put(groupPath + "/offsets", offsets(0, 2)).expect(200);
      kept = eventually().until(() -> client.read(topic, 0, "").values(), List.of(0, 3)::equals);
    }

    migrate();

    assertThat(http.read(topic, 0, "").values()).isEqualTo(kept);
    assertThat(firstPartition(group)).containsExactly(3);
  }

  @Test
  @Tag("long")
  void aRunThatIsKilledAndOneThatIsInterruptedLeaveNoDuplicate() throws Exception {
    try (TestServer old = embedded()) {
      old.client().createTopic(topic, 1);
      for (int i = 0; i < BULK_RECORDS; i++) {
        old.client().produce(topic, "{'key':'%s','value':'%s'}", i, BULK_VALUE).expect(200);
      }
      old.client().put(groupPath + "/offsets", offsets(0, 50)).expect(200);
    }

    Process killed = command();
    try {
      Awaitility.await()
          .atMost(Duration.ofMinutes(2))
          .pollInterval(Duration.ofMillis(10))
          .ignoreExceptions()
          .until(() -> !killed.isAlive() || http.highWatermarks(topic).get(0) > 0);
    } finally {
      killed.destroyForcibly().waitFor();
    }
    assertThat(Files.readString(folder.resolve("output")))
        .contains("Records: 64.")
        .doesNotContain("complete");
    assertThatThrownBy(() -> migrate(0.45)).isInstanceOf(CancellationException.class);
    Process last = command();
    try {
      assertThat(last.waitFor(2, TimeUnit.MINUTES)).isTrue();
    } finally {
      last.destroyForcibly();
    }

    assertThat(Files.readString(folder.resolve("output")))
        .contains("resumed", "Records on each side: 64.", "Not carried over")
        .doesNotContain("org.apache");
    assertThat(last.exitValue()).isZero();
    assertThat(records(http, topic, 1).stream().map(record -> record.get("key").asString()))
        .containsExactlyElementsOf(
            IntStream.range(0, BULK_RECORDS).mapToObj(Integer::toString).toList());
    member().poll().has("/records/0/key", "'50'");
  }

  @Test
  void whatCannotBeCopiedFaithfullyIsRefused() throws IOException {
    Path crashed = folder.resolve("crashed");
    try (TestServer old = embedded()) {
      old.client().createTopic(topic, 1);
      old.client().fill(topic, 0, 0, 3);
      assertThatThrownBy(this::migrate).hasMessageContaining("is in use");
      FileSystemUtils.copyRecursively(data(), crashed);
    }
    assertThatThrownBy(() -> migrate(crashed, Double.MAX_VALUE))
        .hasMessageContaining("not yet in its logs");

    Path segment =
        filesUnder(data()).keySet().stream()
            .filter(
                file ->
                    file.startsWith(data().resolve("topics")) && file.toString().endsWith(".log"))
            .findFirst()
            .orElseThrow();
    byte[] sound = Files.readAllBytes(segment);
    Files.write(segment, Arrays.copyOf(sound, sound.length - 1));
    assertThatThrownBy(this::migrate)
        .isInstanceOf(DataDirectoryException.class)
        .hasMessageContaining("Offsets 0 to 2 cannot be read");
    Files.write(segment, sound);

    http.createTopic(topic, 1).expect(201);
    assertThatThrownBy(this::migrate)
        .isInstanceOf(MigrationException.class)
        .hasMessageContaining("that no migration made");
    assertThat(http.highWatermarks(topic)).containsExactly(0);
    http.delete("/v1/topics/" + topic).expect(204);

    assertThatThrownBy(() -> migrate(0.45)).isInstanceOf(CancellationException.class);
    http.fill(topic, 0, 7, 8);
    assertThatThrownBy(this::migrate).hasMessageContaining("differs from the directory");

    try (TestServer old = embedded()) {
      old.client().fill(topic, 0, 3, 4);
    }
    assertThatThrownBy(this::migrate).hasMessageContaining("before it changed");
  }

  private Path data() {
    return folder.resolve("data");
  }

  private TestServer embedded(String... more) {
    return TestMigrations.embedded(data(), more);
  }

  private void migrate() throws IOException {
    migrate(Double.MAX_VALUE);
  }

  private void migrate(double stopAt) throws IOException {
    migrate(data(), stopAt);
  }

  /** Stops at a share of the work. Copying is its first half, and verifying its second. */
  private void migrate(Path directory, double stopAt) throws IOException {
    DoubleConsumer stop =
        share -> {
          if (share > stopAt) {
            throw new CancellationException();
          }
        };
    said.addAll(TestMigrations.run(directory, SharedBroker.get().address(), namespace, stop));
  }

  /** The real command, with one setting from an argument and one from a variable. */
  private Process command() throws IOException {
    var builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Djava.io.tmpdir=" + folder,
            Sluice.class.getName(),
            "migrate",
            "data",
            "--sluice.kafka.namespace=" + namespace);
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    builder.environment().put("SLUICE_KAFKA_BOOTSTRAP_SERVERS", SharedBroker.get().address());
    return builder
        .directory(folder.toFile())
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve("output").toFile())
        .start();
  }

  /** What a new member of a group gets from partition 0. */
  private List<Integer> firstPartition(String name) {
    TestConsumer consumer = http.consumer("{'group':'%s','topics':['%s']}", name, topic);
    return eventually()
        .until(
            () ->
                consumer
                    .poll()
                    .at("/records")
                    .valueStream()
                    .filter(record -> record.get("partition").asInt() == 0)
                    .map(record -> record.get("value").asInt())
                    .toList(),
            values -> !values.isEmpty());
  }

  /** Every record of a topic, without its offset. */
  private static List<JsonNode> records(TestClient client, String topic, int partitions) {
    var all = new ArrayList<JsonNode>();
    for (int partition = 0; partition < partitions; partition++) {
      int end = client.highWatermarks(topic).get(partition);
      for (String query = ""; ; ) {
        TestResponse page = client.read(topic, partition, query).expect(200);
        page.at("/records").forEach(record -> all.add(((ObjectNode) record).without("offset")));
        if (page.at("/nextOffset").asInt() >= end) {
          break;
        }
        query = "offset=" + page.at("/nextOffset");
      }
    }
    return all;
  }
}
