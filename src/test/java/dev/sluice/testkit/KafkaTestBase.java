package dev.sluice.testkit;

import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.testkit.process.SharedBroker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;

/** The base of a test in which Kafka's own clients work beside the shared server. */
public abstract class KafkaTestBase extends SharedServerTestBase {
  protected final String path = "/v1/topics/" + topic;

  private final List<AutoCloseable> clients = new ArrayList<>();
  private Admin admin;

  @AfterEach
  void closeClients() throws Exception {
    for (AutoCloseable client : clients) {
      client.close();
    }
  }

  protected Admin admin() {
    if (admin == null) {
      admin = closing(SharedBroker.get().admin());
    }
    return admin;
  }

  /** Creates {@link #topic} without Sluice, and waits until the broker serves it. */
  protected void createNatively(int partitions, Map<String, String> config) {
    done(
        admin()
            .createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(config)))
            .all());
    eventually()
        .ignoreExceptions()
        .until(() -> done(admin().describeTopics(List.of(topic)).allTopicNames()) != null);
  }

  protected KafkaProducer<String, String> nativeProducer(Map<String, Object> settings) {
    return closing(
        new KafkaProducer<>(onBroker(settings), new StringSerializer(), new StringSerializer()));
  }

  protected KafkaConsumer<String, String> nativeConsumer() {
    var config = onBroker(Map.of("auto.offset.reset", "earliest", "fetch.max.wait.ms", 10));
    return closing(new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer()));
  }

  protected static <T> T done(Future<T> answer) {
    return KafkaFailures.await(answer);
  }

  private static Map<String, Object> onBroker(Map<String, Object> settings) {
    var config = new HashMap<>(settings);
    config.put("bootstrap.servers", SharedBroker.get().address());
    return config;
  }

  private <T extends AutoCloseable> T closing(T client) {
    clients.add(client);
    return client;
  }
}
