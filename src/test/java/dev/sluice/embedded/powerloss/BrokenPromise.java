package dev.sluice.embedded.powerloss;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A broken promise. */
final class BrokenPromise extends AssertionError {
  private static final long serialVersionUID = 1;

  BrokenPromise(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  static void require(boolean holds, String promise, Object... facts) {
    if (!holds) {
      throw new BrokenPromise(promise + ": " + Arrays.toString(facts), null);
    }
  }
}
