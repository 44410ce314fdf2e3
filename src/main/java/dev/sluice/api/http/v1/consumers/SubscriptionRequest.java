package dev.sluice.api.http.v1.consumers;

import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.engine.Names;
import dev.sluice.engine.Subscription;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Schema(description = "One of `topics` and `pattern`.")
record SubscriptionRequest(
    @Schema(description = "Topics, which need not exist yet. An empty list gives everything up.")
        @Nullable List<String> topics,
    @Schema(description = "A regular expression (RE2) that matches whole topic names.")
        @Nullable String pattern) {

  Subscription toInterest() {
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
