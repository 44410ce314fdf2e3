package dev.sluice.kafka.client;

import dev.sluice.engine.Engine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks for settings of the cluster that would harm Sluice. A question that gets no answer changes
 * nothing: {@link ClusterHealth} reports outages, and a request reports what Kafka denies it.
 */
public final class SetUpCheck {
  private static final Logger LOG = LoggerFactory.getLogger(SetUpCheck.class);
  private static final Duration INTERVAL = Duration.ofSeconds(2);
  private static final List<String> PURPOSES = List.of("groups", "directory", "producers");

  private final Clients clients;
  private final InternalTopics topics;
  private final ScheduledExecutorService timer;
  private final Map<String, String> faults = new ConcurrentSkipListMap<>();
  private final CompletableFuture<Boolean> firstRound = new CompletableFuture<>();
  private volatile boolean brokerChecked;

  /** Starts looking, which ends with the timer. */
  public SetUpCheck(Clients clients, ScheduledExecutorService timer) {
    this.clients = clients;
    this.topics = new InternalTopics(clients);
    this.timer = timer;
    timer.execute(this::look);
  }

  /** Not ready while an internal topic could lose rows. At the start it waits briefly to know. */
  public Engine.Health health() {
    Failures.isDoneWithin(firstRound, INTERVAL);
    String cause = String.join(" ", faults.values());
    return new Engine.Health(cause.isEmpty(), cause.isEmpty() ? Map.of() : Map.of("kafka", cause));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Each outcome ends in the next round.
  private void look() {
    Stream<Supplier<CompletableFuture<?>>> checks =
        Stream.concat(
            PURPOSES.stream().map(purpose -> () -> checkTopic(topics.name(purpose))),
            Stream.of(this::checkBroker));
    CompletableFuture.allOf(checks.map(SetUpCheck::start).toArray(CompletableFuture[]::new))
        .whenComplete(
            (none, failure) -> {
              firstRound.complete(true);
              timer.schedule(this::look, INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
            });
  }

  /** A client that cannot be made fails the answer, and not the caller. */
  private static CompletableFuture<?> start(Supplier<CompletableFuture<?>> check) {
    return CompletableFuture.completedFuture(check).thenCompose(Supplier::get);
  }

  private CompletableFuture<?> checkTopic(String name) {
    return topics
        .policyFault(name)
        .whenComplete(
            (fault, failure) -> {
              if (failure == null) {
                note(name, fault);
              } else if (Failures.is(failure, UnknownTopicOrPartitionException.class)) {
                note(name, Optional.empty());
              }
            });
  }

  private void note(String topic, Optional<String> fault) {
    if (fault.isEmpty()) {
      faults.remove(topic);
    } else if (faults.put(topic, fault.get()) == null) {
      LOG.warn("{}", fault.get());
    }
  }

  private CompletableFuture<?> checkBroker() {
    if (brokerChecked) {
      return CompletableFuture.completedFuture(true);
    }
    return Failures.stage(clients.admin().describeCluster().nodes())
        .thenCompose(nodes -> createsTopics(nodes.iterator().next()))
        .whenComplete(
            (creates, failure) -> {
              brokerChecked = failure == null || Failures.is(failure, AuthorizationException.class);
              if (failure == null && creates) {
                LOG.warn(
                    "The brokers have auto.create.topics.enable=true, so a topic that is deleted"
                        + " soon after a produce can come back empty. Set it to false.");
              }
            });
  }

  private CompletableFuture<Boolean> createsTopics(Node broker) {
    var resource = new ConfigResource(ConfigResource.Type.BROKER, broker.idString());
    return clients
        .setting(resource, "auto.create.topics.enable")
        .thenApply(value -> value.map(Boolean::parseBoolean).orElse(false));
  }
}
