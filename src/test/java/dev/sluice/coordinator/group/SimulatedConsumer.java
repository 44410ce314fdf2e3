package dev.sluice.coordinator.group;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.testkit.ConsumerOptionsBuilder;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A simulated client: what it knows, and when the server last heard from it. */
final class SimulatedConsumer {
  final String id;
  final ConsumerOptions options;
  Set<String> topics;

  /** The last cursor that it received. */
  String cursor = "";

  /** The last cursor that the server issued to it, received or not. Null if none is valid. */
  @Nullable String issued;

  /** Its poll that is under way, whether it will get the answer, and what that has read. */
  @Nullable PollState poll;

  boolean listening;
  @Nullable List<PollState.CompletedRead> fetched;

  /** It sends nothing until then. */
  long silentUntil;

  boolean beatsWhileSilent;

  /** Since its last response, an old cursor has reached the server in its name, or a restart. */
  boolean disturbed;

  /** The server has restarted since its last response. */
  boolean restarted;

  long lastRequestAt;
  long lastPollAt;

  SimulatedConsumer(String id, ConsumerOptions options, Set<String> topics, long now) {
    this.id = id;
    this.options = options;
    this.topics = topics;
    resetClocks(now);
  }

  void resetClocks(long now) {
    poll = null;
    fetched = null;
    lastRequestAt = now;
    lastPollAt = now;
  }

  void resetClocksIfPolling(long now) {
    if (poll != null) {
      resetClocks(now);
    }
  }

  long deadline() {
    return poll != null
        ? Long.MAX_VALUE
        : Math.min(
            lastRequestAt + ConsumerOptionsBuilder.SESSION_MS,
            lastPollAt + ConsumerOptionsBuilder.POLL_INTERVAL_MS);
  }
}
