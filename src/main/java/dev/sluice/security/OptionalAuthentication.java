package dev.sluice.security;

import dev.sluice.engine.SluiceException;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Judges the callers of paths that need no key, where a wrong key is the same as none. */
public final class OptionalAuthentication {
  /** Null on a server without keys. */
  private final @Nullable Authenticator door;

  OptionalAuthentication(@Nullable Authenticator door) {
    this.door = door;
  }

  /** Whether the sender of this thread's request has {@code metrics:*}. */
  public boolean maySeeMetrics() {
    if (door == null) {
      return true;
    }
    try {
      return RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
          && door.identify(current.getRequest()).has(Right.METRICS, Needs.ALL);
    } catch (SluiceException unidentified) {
      return false;
    }
  }
}
