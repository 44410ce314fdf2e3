package dev.sluice.kafka;

import dev.sluice.engine.Backups;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Engine;
import dev.sluice.engine.EngineStats;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Topics;
import dev.sluice.kafka.client.BackgroundTasks;
import dev.sluice.kafka.client.ClusterConfigCheck;
import dev.sluice.kafka.client.ClusterHealth;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaOptions;
import dev.sluice.kafka.client.KafkaWorkerPools;
import dev.sluice.kafka.groups.KafkaCoordinator;
import dev.sluice.kafka.producers.KafkaProducers;
import dev.sluice.kafka.read.KafkaReads;
import dev.sluice.kafka.topics.KafkaTopics;
import dev.sluice.kafka.topics.PartitionOffsetLookup;
import dev.sluice.kafka.topics.TopicMetadataCache;
import dev.sluice.kafka.write.KafkaPlainWriter;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;

/** The engine that keeps everything in a Kafka cluster. */
public final class KafkaEngine implements Engine {
  public static final Backups NO_BACKUPS =
      name -> {
        throw ErrorCode.BACKUPS_DISABLED.because(
            "The Kafka engine makes no backups. Copy the cluster with Kafka's own tools.");
      };

  /** Runs only tasks that do not block. */
  private final ScheduledExecutorService timer = BackgroundTasks.scheduler("kafka-timer", 1);

  private final KafkaWorkerPools workers;
  private final KafkaClients clients;
  private final ClusterHealth health;
  private final ClusterConfigCheck setUp;
  private final TopicMetadataCache catalog;
  private final KafkaTopics topics;
  private final KafkaPlainWriter writes;
  private final KafkaReads logs;
  private final KafkaCoordinator coordinator;
  private final KafkaProducers producers;
  private final EngineStats vitals;

  private KafkaEngine(KafkaOptions options) {

    this.workers = KafkaWorkerPools.start(options.limits().engineTimeout());
    this.clients = new KafkaClients(options);
    this.health = new ClusterHealth(clients, timer);
    this.setUp = new ClusterConfigCheck(clients, timer);
    this.catalog = new TopicMetadataCache(clients, health, timer);
    var offsets = new PartitionOffsetLookup(clients, health, catalog);
    this.topics = new KafkaTopics(clients, health, catalog, offsets, workers.topics());
    this.writes = new KafkaPlainWriter(clients, health, catalog, timer);
    this.logs = new KafkaReads(clients, topics, catalog, offsets, timer, workers.reads());
    this.coordinator = new KafkaCoordinator(clients, health, logs, workers);
    this.producers =
        new KafkaProducers(
            clients, health, catalog, writes, coordinator, InstantSource.system(), workers);
    this.vitals = new KafkaVitals(topics, coordinator);
  }

  /** Starts whether or not the cluster can be reached. */
  public static KafkaEngine open(KafkaOptions options) {
    return new KafkaEngine(options);
  }

  @Override
  public Topics topics() {
    return topics;
  }

  @Override
  public Producers producers() {
    return producers;
  }

  @Override
  public Reads reads() {
    return logs;
  }

  @Override
  public Consumers consumers() {
    return coordinator.consumers();
  }

  @Override
  public Groups groups() {
    return coordinator.groups();
  }

  @Override
  public Backups backups(Path directory) {
    return NO_BACKUPS;
  }

  @Override
  public CompletableFuture<ClusterInfo> cluster() {
    health.requireReachable();
    return workers.topics().query(this::describeCluster);
  }

  private ClusterInfo describeCluster() {
    var cluster = clients.admin().describeCluster();
    return new ClusterInfo(
        "kafka",
        health.await(cluster.clusterId()),
        health.await(cluster.nodes()).stream()
            .map(node -> new BrokerInfo(node.id(), node.host(), node.port()))
            .toList());
  }

  @Override
  public Health health() {
    Health reach = health.health();
    String conflict = clients.options().replica().conflict();
    if (!reach.ready()) {
      return reach;
    }
    return conflict == null ? setUp.health() : new Health(false, Map.of("replicas", conflict));
  }

  @Override
  public EngineStats stats() {
    return vitals;
  }

  @Override
  public void close() {
    workers.close();
    producers.close();
    writes.close();
    coordinator.close();
    logs.close();
    timer.shutdownNow();
    clients.close();
  }
}
