package dev.sluice.engine;

import org.jspecify.annotations.Nullable;

/**
 * What one caller may do with consumers. Only the engine knows the group and the subscription
 * behind an id, so it asks under the group's lock, before the request has any effect. Neither
 * method may block.
 */
public interface ConsumerAuthorizer {
  /** Allows everything. */
  ConsumerAuthorizer NONE =
      new ConsumerAuthorizer() {
        @Override
        public Subscription authorizeSubscription(@Nullable String group, Subscription wanted) {
          return wanted;
        }

        @Override
        public void authorizeUse(@Nullable String group, Subscription subscription) {}
      };

  /** Refuses what the caller may not ask for, and confines a pattern to the topics it may read. */
  Subscription authorizeSubscription(@Nullable String group, Subscription wanted);

  /** Refuses a caller that may not use or replace a consumer with this group and subscription. */
  void authorizeUse(@Nullable String group, Subscription subscription);
}
