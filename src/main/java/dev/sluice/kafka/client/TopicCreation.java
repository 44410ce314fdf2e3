package dev.sluice.kafka.client;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.sluice.engine.ErrorCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.PolicyViolationException;

/**
 * Creates every topic that Sluice makes, with the settings under which an acknowledged record
 * outlives a broker: no leader from outside the in-sync replicas, and {@link
 * ReplicationDefaults#defaultMinInSync} unless the settings have a minimum.
 *
 * @param factor no more than {@link ReplicationDefaults#brokerCount}
 */
public record TopicCreation(String name, int partitions, int factor, Map<String, String> settings) {
  private static final String UNCLEAN_ELECTION = "unclean.leader.election.enable";

  /** Creates the topic, and gives its id. */
  public CompletableFuture<Uuid> run(Admin admin) {
    return submit(admin, false);
  }

  /** Fails as {@link #run} would, and creates nothing. */
  public CompletableFuture<?> validate(Admin admin) {
    return submit(admin, true);
  }

  private CompletableFuture<Uuid> submit(Admin admin, boolean trial) {
    return KafkaFailures.toCompletable(
            send(admin, Map.of(UNCLEAN_ELECTION, "false"), trial).topicId(name))
        .exceptionallyCompose(
            failure -> {
              if (KafkaFailures.is(failure, InvalidReplicationFactorException.class)) {
                throw ErrorCode.ENGINE_UNAVAILABLE.because(
                    "Topic '%s' needs %s brokers, and fewer are up. Try again when they are back."
                        .formatted(name, factor));
              }
              return KafkaFailures.is(failure, PolicyViolationException.class)
                  ? inheritCleanElections(admin, trial, failure)
                  : failedFuture(failure);
            });
  }

  /**
   * A hosted cluster may forbid setting {@link #UNCLEAN_ELECTION}. The topic is then created
   * without it, if the cluster's default is false anyway.
   */
  private CompletableFuture<Uuid> inheritCleanElections(
      Admin admin, boolean trial, Throwable refusal) {
    return KafkaFailures.toCompletable(send(admin, Map.of(), true).config(name))
        .thenApply(config -> config.get(UNCLEAN_ELECTION))
        .thenCompose(
            inherited ->
                inherited != null && Boolean.parseBoolean(inherited.value())
                    ? failedFuture(refusal)
                    : KafkaFailures.toCompletable(send(admin, Map.of(), trial).topicId(name)));
  }

  private CreateTopicsResult send(Admin admin, Map<String, String> more, boolean trial) {
    var all = new HashMap<>(settings);
    all.putIfAbsent(
        "min.insync.replicas", Integer.toString(ReplicationDefaults.defaultMinInSync(factor)));
    all.putAll(more);
    var topic = new NewTopic(name, partitions, (short) factor).configs(all);
    return admin.createTopics(List.of(topic), new CreateTopicsOptions().validateOnly(trial));
  }
}
