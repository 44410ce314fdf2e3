package dev.sluice.security;

import dev.sluice.engine.ConsumerGuard;
import dev.sluice.engine.Interest;
import dev.sluice.engine.NameSet;
import dev.sluice.engine.TopicPartition;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A consumer belongs to no key. It is for whoever could have made it: who has its group, and may
 * read all that it reads or, with a pattern, could come to read.
 */
final class GrantedConsumers implements ConsumerGuard {
  private final Caller caller;

  GrantedConsumers(Caller caller) {
    this.caller = caller;
  }

  @Override
  public Interest admit(@Nullable String group, Interest wanted) {
    if (group != null) {
      caller.require(Right.GROUP, group);
    }
    if (wanted instanceof Interest.Matching matching) {
      return new Interest.Matching(matching.pattern(), caller.names(Right.CONSUME));
    }
    firstUnreadable(wanted).ifPresent(topic -> caller.require(Right.CONSUME, topic));
    return wanted;
  }

  /** The refusal names neither group nor topic, since the caller may not know of them. */
  @Override
  public void checkUse(@Nullable String group, Interest interest) {
    if ((group != null && !caller.has(Right.GROUP, group))
        || firstUnreadable(interest).isPresent()) {
      throw caller.refusal(
          "may not use or replace this consumer. That takes 'group:' on its group, and 'consume:'"
              + " on all that it may read. Create a consumer of your own, under another name.");
    }
  }

  private Optional<String> firstUnreadable(Interest interest) {
    NameSet readable = caller.names(Right.CONSUME);
    return namesIn(interest).filter(name -> !readable.contains(name)).findFirst();
  }

  /** Topics, or for a pattern the globs that confine it. */
  private static Stream<String> namesIn(Interest interest) {
    if (interest instanceof Interest.Named named) {
      return named.topics().stream();
    }
    if (interest instanceof Interest.ByHand byHand) {
      return byHand.partitions().stream().map(TopicPartition::topic);
    }
    return interest instanceof Interest.Matching matching
        ? matching.within().globs().stream()
        : Stream.empty();
  }
}
