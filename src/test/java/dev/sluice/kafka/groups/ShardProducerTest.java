package dev.sluice.kafka.groups;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.engine.SluiceException;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.process.SharedBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real client and broker, but for commits that fail as a broker now and then makes them. */
@OnKafka
@Timeout(60)
class ShardProducerTest {
  private final String topic = "shard-" + UUID.randomUUID();
  private final String broker = SharedBroker.get().address();
  private final AtomicInteger commitsToFail = new AtomicInteger();
  private final List<Future<RecordMetadata>> sent = new ArrayList<>();
  private final List<Boolean> confirmedAtCommit = new ArrayList<>();
  private final ShardProducer producer = new ShardProducer(this::newClient);

  @BeforeEach
  void createTopic() throws Exception {
    try (var admin = SharedBroker.get().admin()) {
      admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
    }
  }

  @AfterEach
  void close() {
    producer.close();
  }

  @Test
  void aClaimAndAWriteThatKafkaDropsAreSentAgain() {
    commitsToFail.set(1);
    producer.claim(entry("claim"));
    commitsToFail.set(1);
    producer.write(List.of(entry("row")), () -> {});

    assertThat(committedUpTo("row")).containsExactly("claim", "row");
  }

  @Test
  void noCommitIsAskedForWhileARecordCouldBeOvertakenByIt() {
    producer.claim(entry("claim"));
    producer.write(List.of(entry("one"), entry("two")), () -> {});

    assertThat(confirmedAtCommit).containsExactly(true, true);
  }

  @Test
  void aSecondFailureIsFinal() {
    producer.claim(entry("claim"));
    commitsToFail.set(2);

    assertThatThrownBy(() -> producer.write(List.of(entry("row")), () -> {}))
        .isInstanceOf(SluiceException.class)
        .hasMessageContaining("invalid state");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void nothingIsSentAgainOnceASuccessorShows(int atLook) {
    producer.claim(entry("claim"));
    commitsToFail.set(1);
    var looks = new AtomicInteger();
    Runnable requireOwner =
        () -> {
          if (looks.incrementAndGet() == atLook) {
            throw GroupShard.moved();
          }
        };

    assertThatThrownBy(() -> producer.write(List.of(entry("row")), requireOwner))
        .hasMessageContaining("moving");

    try (var successor = new ShardProducer(this::newClient)) {
      successor.claim(entry("successor"));
    }
    assertThat(committedUpTo("successor")).containsExactly("claim", "successor");
  }

  private Producer<byte[], byte[]> newClient() {
    Map<String, Object> config = Map.of("bootstrap.servers", broker, "transactional.id", topic);
    return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer()) {
      @Override
      public Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record) {
        Future<RecordMetadata> answer = super.send(record);
        sent.add(answer);
        return answer;
      }

      @Override
      public void commitTransaction() {
        confirmedAtCommit.add(sent.stream().allMatch(Future::isDone));
        if (commitsToFail.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
          flush();
          throw new InvalidTxnStateException("The transaction is in an invalid state.");
        }
        super.commitTransaction();
      }
    };
  }

  private ProducerRecord<byte[], byte[]> entry(String value) {
    return new ProducerRecord<>(topic, value.getBytes(UTF_8));
  }

  private List<String> committedUpTo(String last) {
    Map<String, Object> config =
        Map.of("bootstrap.servers", broker, "isolation.level", "read_committed");
    var reader = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
    try {
      var partition = new TopicPartition(topic, 0);
      reader.assign(List.of(partition));
      reader.seek(partition, 0);
      var values = new ArrayList<String>();
      while (!values.contains(last)) {
        reader.poll(Duration.ofMillis(100)).forEach(each -> values.add(each.value()));
      }
      return values;
    } finally {
      reader.close(CloseOptions.timeout(Duration.ZERO));
    }
  }
}
