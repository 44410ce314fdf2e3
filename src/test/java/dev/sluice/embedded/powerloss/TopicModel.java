package dev.sluice.embedded.powerloss;

import static java.util.Objects.requireNonNull;

import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.topics.TopicCatalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One topic, from the request that creates it to its deletion. */
final class TopicModel {
  private final String name;
  private final Map<String, String> firstSettings;
  private final List<PartitionModel> partitions = new ArrayList<>();
  private @Nullable UUID id;
  private Shape shape = Shape.ABSENT;
  private @Nullable Shape proposed;

  /** What a change to a topic changes. */
  record Shape(int partitionCount, Map<String, String> settings) {
    static final Shape ABSENT = new Shape(0, Map.of());

    static Shape of(@Nullable OpenTopic topic) {
      return topic == null
          ? ABSENT
          : new Shape(topic.logs().size(), topic.topic().config().overrides());
    }
  }

  /** The settings that decide what a reader may find are never changed. */
  TopicModel(String name, Map<String, String> firstSettings) {
    this.name = name;
    this.firstSettings = firstSettings;
  }

  String name() {
    return name;
  }

  @Nullable UUID id() {
    return id;
  }

  Shape shape() {
    return shape;
  }

  List<PartitionModel> partitions() {
    return partitions;
  }

  boolean isInDoubt() {
    return proposed != null;
  }

  boolean isDeleted() {
    return !isInDoubt() && shape.equals(Shape.ABSENT);
  }

  /** A change has been sent, which may or may not take effect. */
  void propose(Shape changed) {
    proposed = changed;
  }

  void answered(RequestOutcome outcome, TopicCatalog catalog) {
    if (outcome != RequestOutcome.UNKNOWN) {
      shape = outcome == RequestOutcome.REFUSED ? shape : requireNonNull(proposed);
      proposed = null;
      settle(catalog.find(name));
    }
  }

  /** Checks what storage shows of the topic, which then holds for good. */
  void settle(@Nullable OpenTopic found) {
    Shape actual = Shape.of(found);
    BrokenPromise.require(
        actual.equals(shape) || actual.equals(proposed),
        "A topic is not as acknowledged",
        name,
        actual,
        shape);
    shape = actual;
    proposed = null;
    if (found != null) {
      BrokenPromise.require(
          id == null || id.equals(found.topic().id()), "A topic has another id", name);
      id = found.topic().id();
    }
    while (partitions.size() < shape.partitionCount()) {
      partitions.add(new PartitionModel(this, partitions.size()));
    }
  }

  boolean stampsArrival() {
    return "LogAppendTime".equals(firstSettings.get("message.timestamp.type"));
  }

  boolean cleansBy(String policy) {
    return firstSettings.getOrDefault("cleanup.policy", "delete").contains(policy);
  }

  /** A setting's number. No trial lasts long enough to reach a default. */
  long limit(String setting) {
    return firstSettings.containsKey(setting)
        ? Long.parseLong(firstSettings.get(setting))
        : Long.MAX_VALUE;
  }
}
