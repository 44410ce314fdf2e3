package dev.sluice.kafka.client;

import dev.sluice.engine.ErrorCode;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.TopicListing;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * Offsets and cached records are kept by topic id. A cluster without ids gives every topic the id
 * zero, under which all would be taken for one.
 */
public final class TopicIdSupportCheck {
  /** Why such a cluster is refused. */
  public static final String REQUIRED =
      "The cluster does not know its topics by id. Sluice needs topic ids as in Kafka 3.1 or later."
          + " Upgrade the brokers, and their inter.broker.protocol.version if it is set.";

  /** What is known of a cluster. */
  public enum Support {
    MISSING,
    /** The brokers are new enough, but have no topic yet that could show an id. */
    LIKELY,
    PRESENT
  }

  private TopicIdSupportCheck() {}

  /** A topic's id. One that has none is refused. */
  public static UUID of(Uuid id) {
    if (Uuid.ZERO_UUID.equals(id)) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(REQUIRED);
    }
    return new UUID(id.getMostSignificantBits(), id.getLeastSignificantBits());
  }

  /**
   * Asks the cluster. It looks up a random id, so that even a cluster without topics shows whether
   * it knows the request.
   */
  public static Support support(Admin admin) {
    var lookUp = admin.describeTopics(TopicCollection.ofTopicIds(List.of(Uuid.randomUuid())));
    Throwable failure = KafkaFailures.failureOf(lookUp.allTopicIds());
    if (KafkaFailures.is(failure, UnsupportedVersionException.class)) {
      return Support.MISSING;
    }
    var options = new ListTopicsOptions().listInternal(true);
    Collection<TopicListing> topics = KafkaFailures.await(admin.listTopics(options).listings());
    if (topics.stream().map(TopicListing::topicId).anyMatch(Uuid.ZERO_UUID::equals)) {
      return Support.MISSING;
    }
    return topics.isEmpty() ? Support.LIKELY : Support.PRESENT;
  }
}
