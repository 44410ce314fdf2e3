package dev.sluice.coordinator.group;

import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Names;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;

/** The refusals of requests about consumers and groups. */
public final class GroupRefusals {
  private GroupRefusals() {}

  public static SluiceException consumerNotFound(String id) {
    return ErrorCode.CONSUMER_NOT_FOUND.because(
        "There is no consumer %s. Create one with POST /v1/consumers.".formatted(Names.quote(id)));
  }

  public static SluiceException groupNotFound(String group) {
    return ErrorCode.GROUP_NOT_FOUND.because(
        "There is no group %s. GET /v1/groups lists those that exist."
            .formatted(Names.quote(group)));
  }

  static SluiceException groupActive(int members) {
    return ErrorCode.GROUP_ACTIVE.because(
        "The group has %s %s. Delete its consumers, or wait until they are evicted."
            .formatted(members, members == 1 ? "member" : "members"));
  }

  static SluiceException nameTaken() {
    return ErrorCode.SUBSCRIPTION_CONFLICT
        .because("The group has a consumer of that name. Delete it, or use another name.")
        .at("name");
  }

  static SluiceException notSubscribed() {
    return ErrorCode.NOT_SUBSCRIBED.because(
        "The consumer has nothing to read. Give it a subscription or an assignment first.");
  }

  static SluiceException noGroup() {
    return ErrorCode.INVALID_REQUEST.because(
        "The consumer names no group, so it has nowhere to commit. Create it with a group.");
  }

  static SluiceException mixedOnConsumer() {
    return ErrorCode.SUBSCRIPTION_CONFLICT.because(
        "A consumer either subscribes or takes partitions by hand. Give up the one with an empty"
            + " list before you use the other.");
  }

  static SluiceException mixedOnTopic(String topic) {
    return ErrorCode.SUBSCRIPTION_CONFLICT.because(
        "Within a group, topic '%s' is either subscribed to or taken by hand, and another member"
                .formatted(topic)
            + " does it the other way. Do as it does, or use another group.");
  }

  static SluiceException otherAssignor(Assignor inForce) {
    String name =
        switch (inForce) {
          case STICKY -> "sticky";
          case RANGE -> "range";
          case ROUND_ROBIN -> "roundRobin";
        };
    return ErrorCode.SUBSCRIPTION_CONFLICT
        .because("The group's members use the assignor " + name + ". Name that one, or none.")
        .at("assignor");
  }

  static SluiceException notAssigned(TopicPartition partition) {
    return ErrorCode.PARTITION_NOT_ASSIGNED.because(
        "The consumer does not hold %s. Name only partitions in its assignment."
            .formatted(partition));
  }

  static SluiceException tooManyMissing(int limit) {
    return ErrorCode.LIMIT_EXCEEDED.because(
        "An assignment may name at most %s partitions that do not exist. Create them first."
            .formatted(limit));
  }

  static SluiceException cursorRequired(String id) {
    return ErrorCode.CURSOR_REQUIRED
        .because(
            "The last poll's response is not acknowledged, and may have been lost. Send the last"
                + " cursor you received, as {\"cursor\": \"...\"}. If you have none, GET"
                + " /v1/consumers/%s returns one that delivers those records again.".formatted(id))
        .at("cursor");
  }

  static SluiceException staleCursor() {
    return ErrorCode.STALE_CURSOR.because(
        "The cursor is neither the newest nor the last acknowledged, so nothing was committed."
            + " Poll again, and commit the cursor of that response.");
  }

  static SluiceException staleTransaction(String cause) {
    return ErrorCode.STALE_CURSOR.because(
        cause + " Drop the work in hand, seek to committed, and poll again.");
  }

  static SluiceException superseded() {
    return ErrorCode.POLL_SUPERSEDED.because(
        "A later poll or seek of this consumer ended the poll. Go on with that one's cursor.");
  }

  static SluiceException noCommittedOffset(TopicPartition partition) {
    return ErrorCode.NO_COMMITTED_OFFSET.because(
        "Nothing is committed for %s, and autoOffsetReset is none. Seek to where it should start."
            .formatted(partition));
  }
}
