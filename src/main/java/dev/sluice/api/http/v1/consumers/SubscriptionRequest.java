package dev.sluice.api.http.v1.consumers;

import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.engine.Names;
import dev.sluice.engine.Subscription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to subscribe to. Send either {@code topics} or {@code pattern}.
 *
 * @param topics Topics, which need not exist yet. An empty list releases all of the consumer's
 *     partitions.
 * @param pattern A regular expression (RE2) that matches whole topic names.
 */
record SubscriptionRequest(@Nullable List<String> topics, @Nullable String pattern) {

  Subscription toSubscription() {
    FieldChecks.notBoth("topics", topics, "pattern", pattern);
    if (pattern != null) {
      return new Subscription.ByPattern(pattern);
    }
    if (topics == null) {
      throw INVALID_REQUEST.because(
          "Send topics or pattern. To give everything up, send an empty list of topics.");
    }
    return topics.isEmpty()
        ? new Subscription.None()
        : new Subscription.ByName(
            FieldChecks.distinct(
                "topics", topics, (name, path) -> Names.check(path, name), n -> n));
  }
}
