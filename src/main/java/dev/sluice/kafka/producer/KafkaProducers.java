package dev.sluice.kafka.producer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.engine.Producers;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Written;
import dev.sluice.kafka.CursorCommits;
import dev.sluice.kafka.client.Clients;
import dev.sluice.kafka.client.ClusterHealth;
import dev.sluice.kafka.client.InternalTopics;
import dev.sluice.kafka.client.RequestWorkers;
import dev.sluice.kafka.topic.Catalog;
import dev.sluice.kafka.write.PlainWrites;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writing records to Kafka, with a sequence or without. */
public final class KafkaProducers implements Producers, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaProducers.class);
  private static final int MOST_CLIENTS = 256;
  private static final long MOST_BUFFER_BYTES = 64 << 20;
  private static final long TEND_SECONDS = 5;

  private final ClusterHealth health;
  private final PlainWrites plain;
  private final RequestWorkers workers;
  private final Seats seats = new Seats(MOST_CLIENTS, MOST_BUFFER_BYTES);
  private final StateLog log;
  private final Custody custody;
  private final Roster roster;
  private final NumberedWrites numbered;
  private final ScheduledExecutorService tender =
      Executors.newSingleThreadScheduledExecutor(
          task -> {
            var thread = new Thread(task, "sluice-producers");
            thread.setDaemon(true);
            return thread;
          });

  /** Asks nothing of the cluster yet. */
  @SuppressWarnings("FutureReturnValueIgnored") // The task catches everything, and ends with us.
  public KafkaProducers(
      Clients clients,
      ClusterHealth health,
      Catalog catalog,
      PlainWrites plain,
      CursorCommits commits,
      InstantSource clock,
      RequestWorkers workers) {
    var topics = new InternalTopics(clients);
    var rows = new Rows(topics.name("producers"));
    var ids = new TransactionalIds(clients);
    this.health = health;
    this.plain = plain;
    this.workers = workers;
    log = new StateLog(clients, topics, rows, ids);
    custody = new Custody(clients, ids, log, seats, clock);
    roster = new Roster(clients, log, rows, seats, custody, clock);
    numbered =
        new NumberedWrites(
            log, rows, seats, custody, new Destinations(health, catalog), commits, clock);
    tender.scheduleWithFixedDelay(this::tend, TEND_SECONDS, TEND_SECONDS, TimeUnit.SECONDS);
  }

  @Override
  public CompletableFuture<Written> produce(Write write, Acks acks) {
    health.requireReachable();
    return workers
        .writes()
        .startChange(
            () -> {
              CompletableFuture<Written> sent = plain.produce(write, acks);
              return acks == Acks.NONE && !sent.isDone() ? completedFuture(Written.NONE) : sent;
            });
  }

  @Override
  public CompletableFuture<View> open(@Nullable String name, String mark) {
    health.requireReachable();
    return workers
        .producers()
        .change(() -> name == null ? roster.openUnnamed(mark) : roster.open(name));
  }

  @Override
  public CompletableFuture<View> describe(String producer) {
    health.requireReachable();
    return workers.producers().query(() -> custody.get(producer).view());
  }

  @Override
  public CompletableFuture<Void> delete(String producer) {
    health.requireReachable();
    return workers.producers().run(() -> roster.delete(producer));
  }

  @Override
  public CompletableFuture<Receipt> transact(
      Attempt attempt, List<Write> writes, @Nullable CursorCommit commit) {
    health.requireReachable();
    return workers.producers().change(() -> numbered.transact(attempt, writes, commit));
  }

  @Override
  public CompletableFuture<Optional<Receipt>> recall(Attempt attempt) {
    health.requireReachable();
    return workers
        .producers()
        .query(() -> numbered.judge(custody.get(attempt.producer()), attempt));
  }

  /** Closes idle clients, reads what other replicas have written, and removes what has expired. */
  void tend() {
    try {
      seats.trim();
      health.requireReachable();
      log.follow();
      roster.expire();
    } catch (SluiceException e) {
      LOG.debug("The producers' state waits for the cluster: {}", e.detail());
    } catch (RuntimeException e) { // It would silently end the repetition.
      LOG.error("Tending the producers failed", e);
    }
  }

  @Override
  public void close() {
    tender.shutdown();
    seats.close();
    roster.close();
    log.close();
  }
}
