package dev.sluice.testkit;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.KeyValueFormat;
import org.jspecify.annotations.Nullable;

/** Builds consumers' options, with timeouts that are short and all different. */
public final class ConsumerOptionsBuilder {
  public static final int AUTO_COMMIT_MS = 700;
  public static final int HANDOVER_MS = 1_000;
  public static final int SESSION_MS = 3_000;
  public static final int POLL_INTERVAL_MS = 5_000;

  private @Nullable String group = "g";
  private @Nullable String name;
  private OffsetReset reset = OffsetReset.EARLIEST;
  private boolean autoCommit;
  private boolean longTimeouts;
  private @Nullable Assignor assignor;

  public ConsumerOptionsBuilder group(@Nullable String value) {
    group = value;
    return this;
  }

  public ConsumerOptionsBuilder name(@Nullable String value) {
    name = value;
    return this;
  }

  public ConsumerOptionsBuilder reset(OffsetReset value) {
    reset = value;
    return this;
  }

  public ConsumerOptionsBuilder autoCommit(boolean value) {
    autoCommit = value;
    return this;
  }

  public ConsumerOptionsBuilder assignor(Assignor value) {
    assignor = value;
    return this;
  }

  /** For a test on a real clock in which nobody is to time out. */
  public ConsumerOptionsBuilder longTimeouts() {
    longTimeouts = true;
    return this;
  }

  public ConsumerOptions build() {
    return new ConsumerOptions(
        group,
        name,
        reset,
        autoCommit,
        AUTO_COMMIT_MS,
        longTimeouts ? ConsumerOptions.MAX_TIMEOUT_MS : SESSION_MS,
        longTimeouts ? ConsumerOptions.MAX_TIMEOUT_MS : POLL_INTERVAL_MS,
        HANDOVER_MS,
        assignor,
        KeyValueFormat.TEXT,
        KeyValueFormat.JSON,
        null);
  }
}
