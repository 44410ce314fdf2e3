package dev.sluice.coordinator.group;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.RefusalFacts.EvictedBecause;
import dev.sluice.engine.SluiceException;
import java.util.Arrays;

/** Why the server ended a consumer. The reasons are public, stored, and never change. */
public enum EvictionReason {
  SESSION_TIMEOUT(
      "session-timeout",
      "it sent no request for sessionTimeoutMs. Create a new one, and send heartbeats while it"
          + " works or raise the timeout."),
  POLL_INTERVAL(
      "poll-interval",
      "it did not poll for maxPollIntervalMs. Create a new one, and poll fewer records at a time"
          + " or raise the interval."),
  IDLE("idle", "it sent no request for an hour. Create a new one."),
  REPLACED(
      "replaced",
      "a newer consumer took its name. Stop this one, or give each consumer a name of its own."),
  OUT_OF_MEMORY(
      "out-of-memory",
      "its topics gained more partitions than the server's heap has room for. Give Sluice a larger heap, or read fewer topics.");

  private final String reason;
  private final String explanation;

  EvictionReason(String reason, String explanation) {
    this.reason = reason;
    this.explanation = explanation;
  }

  public static EvictionReason of(String reason) {
    return Arrays.stream(values())
        .filter(eviction -> eviction.reason.equals(reason))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("Unknown reason for eviction: " + reason));
  }

  public String reason() {
    return reason;
  }

  /** The refusal of every later request of the consumer. */
  public SluiceException refusal() {
    return ErrorCode.CONSUMER_EVICTED
        .because("The consumer was evicted because " + explanation)
        .with(new EvictedBecause(reason));
  }
}
