package dev.sluice.kafka.client;

import dev.sluice.engine.ErrorCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * Creates every topic that Sluice makes, with the settings under which an acknowledged record
 * outlives a broker: no leader from outside the in-sync replicas, and {@link #defaultMinInSync}
 * unless the settings have a minimum. Its methods block.
 */
public final class TopicCreator {
  private static final String UNCLEAN_ELECTION = "unclean.leader.election.enable";
  private static final int USUAL_FACTOR = 3;

  /** How many topics are described to find the brokers that hold replicas. */
  private static final int TOPICS_SAMPLED = 200;

  private final KafkaClients clients;
  private final Runnable whileWaiting;

  /** {@code whileWaiting} runs now and then during each call to Kafka, and throws to give it up. */
  public TopicCreator(KafkaClients clients, Runnable whileWaiting) {
    this.clients = clients;
    this.whileWaiting = whileWaiting;
  }

  /**
   * Creates a topic, and gives its id.
   *
   * @param factor no more than {@link #brokerCount}
   * @param dryRun fails in the same way, but creates nothing
   */
  public Uuid create(
      String name, int partitions, int factor, Map<String, String> settings, boolean dryRun) {
    var all = new HashMap<>(settings);
    all.putIfAbsent("min.insync.replicas", Integer.toString(defaultMinInSync(factor)));
    var inheriting = new NewTopic(name, partitions, (short) factor).configs(new HashMap<>(all));
    all.put(UNCLEAN_ELECTION, "false");
    var explicit = new NewTopic(name, partitions, (short) factor).configs(all);
    KafkaFuture<Uuid> created = send(explicit, dryRun).topicId(name);
    if (failsWith(created, InvalidReplicationFactorException.class)) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(
          "Topic '%s' needs %s brokers, and fewer are up. Try again when they are back."
              .formatted(name, factor));
    }
    if (failsWith(created, PolicyViolationException.class)) {
      // A hosted cluster may forbid the setting. It is then left out, if the default is false
      // anyway.
      ConfigEntry inherited = await(send(inheriting, true).config(name)).get(UNCLEAN_ELECTION);
      if (inherited == null || !Boolean.parseBoolean(inherited.value())) {
        created = send(inheriting, dryRun).topicId(name);
      }
    }
    return await(created);
  }

  /** Three, or the number of brokers if that is less. */
  public int defaultFactor() {
    return brokerCount(USUAL_FACTOR);
  }

  /**
   * With three replicas or more, a write needs two: it survives the loss of a broker, and one
   * broker may be down.
   */
  public static int defaultMinInSync(int factor) {
    return factor >= USUAL_FACTOR ? 2 : 1;
  }

  /**
   * How many brokers the cluster has, counted no further than {@code enough}. A topic keeps its
   * replication factor for good, so a broker that is down must count.
   */
  public int brokerCount(int enough) {
    var evenFenced = new DescribeClusterOptions().includeFencedBrokers(true);
    var brokers = clients.admin().describeCluster(evenFenced).nodes();
    boolean tooOld = failsWith(brokers, UnsupportedVersionException.class);
    return Math.min(enough, tooOld ? inferBrokerCount(enough) : await(brokers).size());
  }

  /**
   * Before 4.0, Kafka does not list a broker that is down. It shows in two ways: existing topics
   * have replicas on it, and a KRaft controller places a new topic's replicas there.
   */
  private int inferBrokerCount(int enough) {
    Admin admin = clients.admin();
    var brokers = new ArrayList<>(await(admin.describeCluster().nodes()));
    if (brokers.size() < enough) {
      var names = await(admin.listTopics(new ListTopicsOptions().listInternal(true)).names());
      List<String> sample = names.stream().sorted().limit(TOPICS_SAMPLED).toList();
      for (var answer : admin.describeTopics(sample).topicNameValues().values()) {
        KafkaFailures.unlessTopicMissing(() -> await(answer).partitions())
            .ifPresent(all -> all.forEach(partition -> brokers.addAll(partition.replicas())));
      }
    }
    int count = (int) brokers.stream().map(Node::id).distinct().count();
    while (count < enough && canPlace(count + 1)) {
      count++;
    }
    return count;
  }

  /** Tries it with a dry run. Kafka places the replicas before it asks any creation policy. */
  private boolean canPlace(int replicas) {
    var topic = new NewTopic(clients.internalTopics().name("trial"), 1, (short) replicas);
    KafkaFuture<Void> trial = send(topic, true).all();
    if (failsWith(trial, InvalidReplicationFactorException.class)) {
      return false;
    }
    if (!failsWith(trial, PolicyViolationException.class)) {
      await(trial);
    }
    return true;
  }

  private CreateTopicsResult send(NewTopic topic, boolean dryRun) {
    var options = new CreateTopicsOptions().validateOnly(dryRun);
    return clients.admin().createTopics(List.of(topic), options);
  }

  private boolean failsWith(KafkaFuture<?> call, Class<?> type) {
    KafkaFailures.waitFor(call, whileWaiting);
    return KafkaFailures.is(KafkaFailures.failureOf(call), type);
  }

  private <T> T await(KafkaFuture<T> call) {
    KafkaFailures.waitFor(call, whileWaiting);
    return KafkaFailures.await(call);
  }
}
