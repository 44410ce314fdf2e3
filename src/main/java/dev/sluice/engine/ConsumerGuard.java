package dev.sluice.engine;

import org.jspecify.annotations.Nullable;

/**
 * What one caller may do with consumers. Only the engine knows what an id stands for, so it asks
 * under the group's lock, before the request has any effect. Neither method may block.
 */
public interface ConsumerGuard {
  /** Allows everything. */
  ConsumerGuard NONE =
      new ConsumerGuard() {
        @Override
        public Interest admit(@Nullable String group, Interest wanted) {
          return wanted;
        }

        @Override
        public void checkUse(@Nullable String group, Interest interest) {}
      };

  /** Refuses what the caller may not ask for, and confines a pattern to the topics it may read. */
  Interest admit(@Nullable String group, Interest wanted);

  /** Refuses a caller that may not use or replace a consumer with this group and interest. */
  void checkUse(@Nullable String group, Interest interest);
}
