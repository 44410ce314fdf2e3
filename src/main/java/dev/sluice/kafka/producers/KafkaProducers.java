package dev.sluice.kafka.producers;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.engine.Producers;
import dev.sluice.engine.WrittenOffsets;
import dev.sluice.engine.concurrent.WorkerPool;
import dev.sluice.kafka.client.BackgroundTasks;
import dev.sluice.kafka.client.InternalTopic;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.groups.TransactionalCommits;
import dev.sluice.kafka.topics.TopicMetadataCache;
import dev.sluice.kafka.write.KafkaPlainWriter;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** Writes records to Kafka, with a sequence or without, and manages the producers. */
public final class KafkaProducers implements Producers, AutoCloseable {
  private static final int MAX_CLIENTS = 256;
  private static final long MAX_BUFFER_BYTES = 64 << 20;
  private static final Duration MAINTENANCE_INTERVAL = Duration.ofSeconds(5);

  private final KafkaCluster cluster;
  private final KafkaPlainWriter plain;
  private final ProducerSessions sessions = new ProducerSessions(MAX_CLIENTS, MAX_BUFFER_BYTES);
  private final ProducerStateLog log;
  private final ProducerOwnership ownership;
  private final ProducerLifecycle lifecycle;
  private final KafkaSequencedWriter sequenced;
  private final ScheduledExecutorService maintenance = BackgroundTasks.scheduler("producers", 1);

  /** Does not contact the cluster. */
  public KafkaProducers(
      KafkaCluster cluster,
      TopicMetadataCache metadata,
      TransactionalCommits commits,
      InstantSource clock) {
    KafkaClients clients = cluster.clients();

    var layout = new ProducerTopicLayout(clients.internalTopics().name(InternalTopic.PRODUCERS));
    var transactions = new TransactionAdmin(clients);
    this.cluster = cluster;
    plain = new KafkaPlainWriter(cluster, metadata);
    log = new ProducerStateLog(clients, layout.topic(), transactions);
    ownership = new ProducerOwnership(clients, transactions, log, sessions, clock);
    lifecycle = new ProducerLifecycle(clients, log, layout, sessions, ownership, clock);
    sequenced =
        new KafkaSequencedWriter(log, layout, sessions, ownership, metadata, commits, clock);
    BackgroundTasks.repeat(maintenance, MAINTENANCE_INTERVAL, this::runMaintenance);
  }

  @Override
  public CompletableFuture<WrittenOffsets> produce(Write write, Acks acks) {
    cluster.health().requireReachable();
    return cluster
        .workers()
        .writes()
        .startChange(
            () -> {
              CompletableFuture<WrittenOffsets> sent = plain.produce(write, acks);
              return acks == Acks.NONE && !sent.isDone()
                  ? completedFuture(WrittenOffsets.NONE)
                  : sent;
            });
  }

  @Override
  public CompletableFuture<ProducerInfo> open(@Nullable String name, String mark) {
    return workers()
        .change(() -> name == null ? lifecycle.openUnnamed(mark) : lifecycle.open(name));
  }

  @Override
  public CompletableFuture<ProducerInfo> describe(String producer) {
    return workers().query(() -> ownership.get(producer).view());
  }

  @Override
  public CompletableFuture<Void> delete(String producer) {
    return workers().run(() -> lifecycle.delete(producer));
  }

  @Override
  public CompletableFuture<WriteReceipt> transact(
      SequencedRequest attempt, List<Write> writes, @Nullable CursorCommit commit) {
    return workers().change(() -> sequenced.transact(attempt, writes, commit));
  }

  @Override
  public CompletableFuture<Optional<WriteReceipt>> recall(SequencedRequest attempt) {
    return workers()
        .query(() -> sequenced.findDuplicate(ownership.get(attempt.producer()), attempt));
  }

  /** Closes idle clients, reads what other replicas have written, and removes what has expired. */
  void runMaintenance() {
    sessions.trim();
    cluster.health().requireReachable();
    log.follow();
    lifecycle.expire();
  }

  @Override
  public void close() {
    maintenance.shutdown();
    sessions.close();
    lifecycle.close();
    log.close();
    plain.close();
  }

  /** Refuses at once while the cluster is unreachable. */
  private WorkerPool workers() {
    cluster.health().requireReachable();
    return cluster.workers().producers();
  }
}
