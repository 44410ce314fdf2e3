package dev.sluice.embedded.powerloss;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A request that storage has queued, and whose fate no restart has shown yet. */
final class QueuedRequest {
  private final String description;
  private final List<Part> parts = new ArrayList<>();
  private RequestOutcome outcome = RequestOutcome.UNKNOWN;

  /** One of the things that a request does. */
  interface Part {
    /** Whether the last restart showed it, or null if that cannot be told. */
    @Nullable Boolean survived();
  }

  QueuedRequest(String description) {
    this.description = description;
  }

  void add(Part part) {
    parts.add(part);
  }

  void answered(RequestOutcome told) {
    outcome = told;
  }

  void cacheLost() {
    outcome = outcome == RequestOutcome.CACHED ? RequestOutcome.UNKNOWN : outcome;
  }

  void checkAfterRestart() {
    List<Boolean> found = parts.stream().map(Part::survived).filter(Objects::nonNull).toList();
    boolean promised = outcome == RequestOutcome.DURABLE || outcome == RequestOutcome.CACHED;
    BrokenPromise.require(
        !promised || !found.contains(false), "An acknowledged request is lost", this);
    BrokenPromise.require(
        outcome != RequestOutcome.REFUSED || !found.contains(true),
        "A refused request was written",
        this);
    BrokenPromise.require(
        !found.contains(true) || !found.contains(false), "Part of a request was written", this);
  }

  @Override
  public String toString() {
    return description + " " + outcome;
  }
}
