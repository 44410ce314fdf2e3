package dev.sluice.coordinator;

import dev.sluice.coordinator.machine.TopicLookup;
import java.util.Collection;
import java.util.UUID;

/** An engine's topics. No method blocks. */
public interface TopicSource {
  TopicSet list();

  /** The topic of this name, if there is one. An engine finds it without walking the others. */
  default TopicSet list(String name) {
    TopicSet all = list();
    return new TopicSet(
        all.sequence(), all.topics().stream().filter(topic -> topic.name().equals(name)).toList());
  }

  /** As {@link TopicLookup#isDeleted}. The default is for an engine whose listing cannot lag. */
  default boolean isDeleted(UUID missing) {
    return true;
  }

  /** Converts a sequence that was stored with a consumer to the present numbering. */
  default long restoreSequence(long stored) {
    return stored;
  }

  /**
   * Topics at one moment.
   *
   * @param sequence as {@link TopicLookup#sequence}
   */
  record TopicSet(long sequence, Collection<? extends ReadableTopic> topics) {}
}
