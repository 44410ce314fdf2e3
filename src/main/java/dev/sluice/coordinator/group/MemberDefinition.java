package dev.sluice.coordinator.group;

import dev.sluice.coordinator.machine.TopicLookup;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Subscription;

/**
 * What a consumer is, apart from its partitions and positions.
 *
 * @param since the {@link TopicLookup#sequence} at which its subscription began
 * @param rank its position among the group's subscribers, which are in the order of their joining
 */
public record MemberDefinition(
    String id, ConsumerOptions options, Subscription subscription, long since, int rank) {}
