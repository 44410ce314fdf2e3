package dev.sluice.kafka.client;

import dev.sluice.engine.Engine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks periodically for a configuration under which Sluice cannot work: no topic ids, or an
 * internal topic that would lose rows or cannot be created. A check that gets no response keeps its
 * last result, since {@link ClusterHealth} reports outages.
 */
public final class ClusterConfigCheck {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterConfigCheck.class);
  private static final Duration INTERVAL = Duration.ofSeconds(2);
  private static final List<InternalTopic> NEEDED =
      List.of(InternalTopic.GROUPS, InternalTopic.DIRECTORY, InternalTopic.PRODUCERS);

  private final KafkaCluster cluster;
  private final InternalTopics topics;
  private final Map<String, String> faults = new ConcurrentSkipListMap<>();
  private final CompletableFuture<Boolean> firstRound = new CompletableFuture<>();
  private TopicIdSupportCheck.Support ids = TopicIdSupportCheck.Support.LIKELY;

  /** Starts a thread that checks until the timer is shut down. */
  public ClusterConfigCheck(KafkaCluster cluster) {
    this.cluster = cluster;
    this.topics = cluster.clients().internalTopics();
    BackgroundTasks.start("kafka-set-up", this::checkUntilShutdown);
  }

  /**
   * Not ready while there is a fault. Right after the start, this waits briefly for the first round
   * of checks.
   */
  public Engine.Health health() {
    KafkaFailures.isDoneWithin(firstRound, INTERVAL);
    String cause = String.join(" ", faults.values());
    return new Engine.Health(cause.isEmpty(), cause.isEmpty() ? Map.of() : Map.of("kafka", cause));
  }

  private void checkUntilShutdown() {
    while (!cluster.timer().isShutdown()) {
      check("topic ids", this::topicIdsFault);
      NEEDED.forEach(topic -> check(topics.name(topic), () -> topics.fault(topic)));
      firstRound.complete(true);
      LockSupport.parkNanos(INTERVAL.toNanos());
    }
  }

  private Optional<String> topicIdsFault() {
    if (ids != TopicIdSupportCheck.Support.PRESENT) {
      ids = TopicIdSupportCheck.support(cluster.admin());
    }
    return ids == TopicIdSupportCheck.Support.MISSING
        ? Optional.of(TopicIdSupportCheck.REQUIRED)
        : Optional.empty();
  }

  private void check(String subject, Supplier<Optional<String>> findFault) {
    BackgroundTasks.attempt(
        () -> {
          Optional<String> fault = findFault.get();
          if (fault.isEmpty()) {
            faults.remove(subject);
          } else if (faults.put(subject, fault.get()) == null) {
            LOG.warn("{}", fault.get());
          }
        });
  }
}
