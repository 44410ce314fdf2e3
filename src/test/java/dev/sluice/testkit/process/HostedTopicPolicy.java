package dev.sluice.testkit.process;

import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/**
 * A broker's plug-in that limits sizes as Confluent Cloud does. A word in a topic's name adds a
 * rule: "closed" refuses it, "unsized" refuses any size, and "unelected" the election setting.
 */
public final class HostedTopicPolicy implements CreateTopicPolicy {
  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void validate(RequestMetadata request) {
    String name = request.topic();
    Map<String, String> given = request.configs();
    require(!name.contains("closed"), "Topics are made by the platform team");
    require(
        Long.parseLong(given.getOrDefault("segment.bytes", "104857600")) >= 50 << 20,
        "segment.bytes must be at least 52428800");
    require(
        Long.parseLong(given.getOrDefault("max.message.bytes", "0")) <= 8 << 20,
        "max.message.bytes must be at most 8388608");
    require(
        !name.contains("unsized") || !given.containsKey("segment.bytes"),
        "segment.bytes cannot be set");
    require(
        !name.contains("unelected") || !given.containsKey("unclean.leader.election.enable"),
        "unclean.leader.election.enable cannot be set");
  }

  @Override
  public void close() {}

  private static void require(boolean allowed, String rule) {
    if (!allowed) {
      throw new PolicyViolationException(rule);
    }
  }
}
