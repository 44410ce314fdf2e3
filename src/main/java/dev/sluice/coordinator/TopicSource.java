package dev.sluice.coordinator;

import dev.sluice.group.Logs;
import java.util.Collection;
import java.util.UUID;

/** An engine's topics. Every answer comes from memory. */
public interface TopicSource {
  Listing list();

  /** As {@link Logs#isDeleted}. The default is for an engine whose listing cannot lag. */
  default boolean isDeleted(UUID missing) {
    return true;
  }

  /** What a sequence that was stored with a consumer stands for now. */
  default long restoreSequence(long stored) {
    return stored;
  }

  /**
   * All topics at one moment.
   *
   * @param sequence as {@link Logs#sequence}
   */
  record Listing(long sequence, Collection<? extends ReadableTopic> topics) {}
}
