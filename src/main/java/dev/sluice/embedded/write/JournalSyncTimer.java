package dev.sluice.embedded.write;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Consumer;
import org.apache.commons.io.function.IORunnable;
import org.jspecify.annotations.Nullable;

/** Times the journal's syncs. A disk that hangs reports no error, so only this can tell. */
final class JournalSyncTimer {
  static final Duration STALLED_AFTER = Duration.ofSeconds(30);

  private final InstantSource clock;
  private volatile Consumer<Duration> listener = took -> {};
  private volatile @Nullable Instant runningSince;

  JournalSyncTimer(InstantSource clock) {
    this.clock = clock;
  }

  void listen(Consumer<Duration> listener) {
    this.listener = listener;
  }

  /** For the writer alone. */
  void time(IORunnable sync) throws IOException {
    Instant start = clock.instant();
    runningSince = start;
    try {
      sync.run();
    } finally {
      runningSince = null;
    }
    listener.accept(Duration.between(start, clock.instant()));
  }

  boolean isStalled() {
    Instant start = runningSince;
    return start != null && clock.instant().isAfter(start.plus(STALLED_AFTER));
  }
}
