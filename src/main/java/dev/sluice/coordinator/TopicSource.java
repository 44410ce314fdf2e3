package dev.sluice.coordinator;

import dev.sluice.group.Logs;
import java.util.Collection;
import java.util.UUID;

/** An engine's topics. Every answer comes from memory. */
public interface TopicSource {
  Listing list();

  /** The topic of this name, if there is one. An engine finds it without walking the others. */
  default Listing list(String name) {
    Listing all = list();
    return new Listing(
        all.sequence(), all.topics().stream().filter(topic -> topic.name().equals(name)).toList());
  }

  /** As {@link Logs#isDeleted}. The default is for an engine whose listing cannot lag. */
  default boolean isDeleted(UUID missing) {
    return true;
  }

  /** What a sequence that was stored with a consumer stands for now. */
  default long restoreSequence(long stored) {
    return stored;
  }

  /**
   * Topics at one moment.
   *
   * @param sequence as {@link Logs#sequence}
   */
  record Listing(long sequence, Collection<? extends ReadableTopic> topics) {}
}
