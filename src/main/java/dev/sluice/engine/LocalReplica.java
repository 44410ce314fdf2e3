package dev.sluice.engine;

import org.jspecify.annotations.Nullable;

/** This server as one of the replicas that share an engine's data. See {@link OwnerReplica}. */
public interface LocalReplica {
  /** One that forwards no requests, such as an offline command, and may always become an owner. */
  static LocalReplica at(String url) {
    return () -> url;
  }

  /**
   * Where the others reach it, in the one spelling that replicas compare. While the server starts,
   * this may wait for its port.
   */
  String url();

  /**
   * Notes that another replica has fenced this one. It never blocks.
   *
   * @param successor the URL that the other advertises
   * @param what names the shard or the producer, the same at each loss
   */
  default void lostTo(String successor, String what) {}

  /**
   * Why it cannot work together with another running replica, as a sentence for the operator.
   * Meanwhile it is not ready, and fences nobody.
   */
  default @Nullable String conflict() {
    return null;
  }

  /** Call it before fencing anyone. The refusal names no URL, since any caller may get it. */
  default void requireNoConflict() {
    if (conflict() != null) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(
          "This replica cannot pass requests to another, so it is not ready. Try again."
              + " /actuator/health/readiness says how to mend it.");
    }
  }
}
