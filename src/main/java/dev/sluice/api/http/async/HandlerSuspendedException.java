package dev.sluice.api.http.async;

/**
 * Leaves a handler that cannot go on yet, before it has had any effect. Whoever throws it has
 * opened an {@link AsyncRequest}, which runs the handler again.
 */
public final class HandlerSuspendedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public HandlerSuspendedException() {
    super(null, null, false, false);
  }
}
