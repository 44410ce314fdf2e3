package dev.sluice.kafka.producer;

import static dev.sluice.engine.SluiceException.await;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.engine.Fingerprint;
import dev.sluice.engine.Limits;
import dev.sluice.engine.LocalReplica;
import dev.sluice.engine.NewRecords;
import dev.sluice.engine.Producers.Attempt;
import dev.sluice.engine.Producers.CursorCommit;
import dev.sluice.engine.Producers.Receipt;
import dev.sluice.engine.Producers.View;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.Topics;
import dev.sluice.kafka.CursorCommits;
import dev.sluice.kafka.KafkaOptions;
import dev.sluice.kafka.SharedBroker;
import dev.sluice.kafka.client.ClientProperties;
import dev.sluice.kafka.client.Clients;
import dev.sluice.kafka.client.ClusterHealth;
import dev.sluice.kafka.client.RequestWorkers;
import dev.sluice.kafka.topic.Catalog;
import dev.sluice.kafka.topic.KafkaTopics;
import dev.sluice.kafka.topic.Offsets;
import dev.sluice.kafka.write.PlainWrites;
import dev.sluice.record.NewRecordsBuilder;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** The producers of one replica, on the shared broker. It writes to the namespace's own topic. */
final class Replica implements AutoCloseable {
  final Clients clients;
  final KafkaProducers producers;

  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final RequestWorkers workers = RequestWorkers.start(Limits.DEFAULTS.engineTimeout());
  private final Catalog catalog;
  private final KafkaTopics topics;

  Replica(String namespace, String url, CursorCommits commits, InstantSource clock) {
    this(namespace, url, commits, clock, Limits.DEFAULTS);
  }

  Replica(String namespace, String url, CursorCommits commits, InstantSource clock, Limits limits) {
    clients =
        new Clients(
            new KafkaOptions(
                SharedBroker.get().address(),
                namespace,
                LocalReplica.at(url),
                ClientProperties.NONE,
                limits,
                Duration.ofSeconds(5),
                32 << 20));
    var health = new ClusterHealth(clients, timer);
    catalog = new Catalog(clients, health, timer);
    topics =
        new KafkaTopics(
            clients, health, catalog, new Offsets(clients, health, catalog), workers.topics());
    var plain = new PlainWrites(clients, health, catalog, timer);
    producers = new KafkaProducers(clients, health, catalog, plain, commits, clock, workers);
  }

  void createTopic() {
    await(topics.create(new Topics.NewTopic(clients.options().namespace(), 1, null, Map.of())));
  }

  Receipt write(View holder, long sequence, String value) {
    return write(holder, sequence, value, null);
  }

  Receipt write(View holder, long sequence, String value, @Nullable CursorCommit commit) {
    byte[] bytes = value.getBytes(UTF_8);
    NewRecords records =
        new NewRecordsBuilder(1, 16)
            .nullField()
            .field(bytes, 0, bytes.length)
            .headerCount(0)
            .endRecord(0, NewRecords.NO_TIMESTAMP)
            .build();
    var write = new Write(catalog.get(clients.options().namespace()).topic(), records);
    var sent = new Fingerprint(0, value.hashCode());
    var attempt = new Attempt(holder.producer(), holder.epoch(), sequence, sent);
    return await(producers.transact(attempt, List.of(write), commit));
  }

  @Override
  public void close() {
    workers.close();
    producers.close();
    timer.shutdownNow();
    clients.close();
  }
}
