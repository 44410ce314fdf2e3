package dev.sluice.embedded.powerloss;

import dev.sluice.engine.SluiceException;
import java.util.concurrent.CompletionException;

/** What a client has been told about a request, and so what a restart may show of it. */
enum RequestOutcome {
  /** No answer, {@code acks=0} or {@code outcome: unknown}: whole or absent. */
  UNKNOWN,
  /** {@code acks=1}: whole, unless the system's cache is lost. */
  CACHED,
  DURABLE,
  /** Absent. */
  REFUSED;

  static RequestOutcome ofFailure(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    if (cause instanceof SluiceException refusal) {
      return refusal.outcome() != null ? UNKNOWN : REFUSED;
    }
    throw new BrokenPromise("A request failed with no code: " + cause, cause);
  }
}
