package dev.sluice.kafka.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * The default replication of a topic. A topic keeps its replication factor for good, so a broker
 * that is down must count.
 *
 * <p>From 4.0 on, Kafka lists such brokers. Before that they show in two ways: existing topics have
 * replicas on them, and a KRaft controller places a new topic's replicas there.
 */
public final class ReplicationDefaults {
  private static final int USUAL_FACTOR = 3;

  /** How many topics are described to find the brokers that hold replicas. */
  private static final int TOPICS_SAMPLED = 200;

  private ReplicationDefaults() {}

  /** Three, or the number of brokers if that is less. */
  public static CompletableFuture<Integer> defaultFactor(KafkaClients clients) {
    return brokerCount(clients, USUAL_FACTOR);
  }

  /**
   * With three replicas or more, a write needs two: it survives the loss of a broker, and one
   * broker may be down.
   */
  public static int defaultMinInSync(int factor) {
    return factor >= USUAL_FACTOR ? 2 : 1;
  }

  /** How many brokers the cluster has, up or down, counted no further than {@code enough}. */
  public static CompletableFuture<Integer> brokerCount(KafkaClients clients, int enough) {
    var evenFenced = new DescribeClusterOptions().includeFencedBrokers(true);
    return KafkaFailures.toCompletable(clients.admin().describeCluster(evenFenced).nodes())
        .thenApply(Collection::size)
        .exceptionallyCompose(
            failure ->
                KafkaFailures.is(failure, UnsupportedVersionException.class)
                    ? inferBrokerCount(clients, enough)
                    : failedFuture(failure))
        .thenApply(count -> Math.min(count, enough));
  }

  private static CompletableFuture<Integer> inferBrokerCount(KafkaClients clients, int enough) {
    Admin admin = clients.admin();
    return KafkaFailures.toCompletable(admin.describeCluster().nodes())
        .thenCompose(
            live -> live.size() >= enough ? completedFuture(live.size()) : countHosts(admin, live))
        .thenCompose(known -> countPlaceable(clients, known, enough));
  }

  /** The live brokers, and those that hold a replica. */
  private static CompletableFuture<Integer> countHosts(Admin admin, Collection<Node> live) {
    Set<Integer> ids = new HashSet<>(live.stream().map(Node::id).toList());
    return KafkaFailures.toCompletable(
            admin.listTopics(new ListTopicsOptions().listInternal(true)).names())
        .thenCompose(
            names -> {
              List<String> sample = names.stream().sorted().limit(TOPICS_SAMPLED).toList();
              CompletableFuture<Set<Integer>> all = completedFuture(ids);
              for (var topic : admin.describeTopics(sample).topicNameValues().values()) {
                all =
                    all.thenCombine(
                        hostsOf(KafkaFailures.toCompletable(topic)), ReplicationDefaults::addAll);
              }
              return all.thenApply(Set::size);
            });
  }

  /** None for a topic that has been deleted since it was listed. */
  private static CompletableFuture<List<Integer>> hostsOf(
      CompletableFuture<TopicDescription> description) {
    return description
        .thenApply(
            topic ->
                topic.partitions().stream()
                    .flatMap(partition -> partition.replicas().stream())
                    .map(Node::id)
                    .toList())
        .exceptionallyCompose(
            failure ->
                KafkaFailures.isMissingTopic(failure)
                    ? completedFuture(List.of())
                    : failedFuture(failure));
  }

  private static Set<Integer> addAll(Set<Integer> ids, List<Integer> more) {
    ids.addAll(more);
    return ids;
  }

  /**
   * Tries, with a dry run, whether one more replica could be placed. Kafka checks that before any
   * creation policy.
   */
  private static CompletableFuture<Integer> countPlaceable(
      KafkaClients clients, int known, int enough) {
    if (known >= enough) {
      return completedFuture(known);
    }
    var trial = new NewTopic(clients.internalTopics().name("trial"), 1, (short) (known + 1));
    var options = new CreateTopicsOptions().validateOnly(true);
    return KafkaFailures.toCompletable(clients.admin().createTopics(List.of(trial), options).all())
        .thenApply(none -> true)
        .exceptionally(ReplicationDefaults::wasPlaced)
        .thenCompose(
            placed -> placed ? countPlaceable(clients, known + 1, enough) : completedFuture(known));
  }

  private static boolean wasPlaced(Throwable refusal) {
    if (KafkaFailures.is(refusal, PolicyViolationException.class)) {
      return true;
    }
    if (KafkaFailures.is(refusal, InvalidReplicationFactorException.class)) {
      return false;
    }
    throw KafkaFailures.of(refusal);
  }
}
