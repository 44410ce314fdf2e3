package dev.sluice.api.http.v1.consumers;

import static dev.sluice.engine.ConsumerOptions.DEFAULTS;
import static dev.sluice.engine.ConsumerOptions.MAX_TIMEOUT_MS;
import static dev.sluice.engine.ConsumerOptions.MIN_TIMEOUT_MS;
import static java.util.Objects.requireNonNullElse;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.DataFormat;
import dev.sluice.engine.Names;
import dev.sluice.engine.Subscription;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Schema(
    description = "A consumer's options, with at most one of `topics`, `pattern`, `partitions`.")
record CreateConsumerRequest(
    @Schema(description = "The group. A consumer that subscribes without one joins `default`.")
        @Nullable String group,
    @Schema(description = "A new consumer with a name in use in its group replaces the old one.")
        @Nullable String name,
    @Schema(description = "Topics to share with the group. They need not exist yet.")
        @Nullable List<String> topics,
    @Schema(description = "A regular expression (RE2) that matches whole topic names.")
        @Nullable String pattern,
    @Schema(description = "Partitions to take by hand, outside any rebalance.")
        @Nullable List<PartitionJson> partitions,
    @Schema(description = "Where to start if nothing is committed. The default is `earliest`.")
        @Nullable OffsetReset autoOffsetReset,
    @Schema(description = "Whether to commit what polls have acknowledged. The default is false.")
        @Nullable Boolean autoCommit,
    @Schema(
            description = "The least time between automatic commits. The default is 5000.",
            minimum = "0",
            maximum = "" + MAX_TIMEOUT_MS)
        @Nullable Integer autoCommitIntervalMs,
    @Schema(
            description = "A member that is silent this long is evicted. The default is 45000.",
            minimum = "" + MIN_TIMEOUT_MS,
            maximum = "" + MAX_TIMEOUT_MS)
        @Nullable Integer sessionTimeoutMs,
    @Schema(
            description =
                "A member that does not poll this long is evicted. The default is 300000.",
            minimum = "" + MIN_TIMEOUT_MS,
            maximum = "" + MAX_TIMEOUT_MS)
        @Nullable Integer maxPollIntervalMs,
    @Schema(
            description =
                "How long a partition that must move waits for a commit. The default is 10000.",
            minimum = "0",
            maximum = "" + MAX_TIMEOUT_MS)
        @Nullable Integer handoverTimeoutMs,
    @Schema(description = "How partitions are shared. The default is the group's, else `sticky`.")
        @Nullable Assignor assignor,
    @Schema(description = "How polls show keys. The default is `text`.")
        @Nullable DataFormat keyFormat,
    @Schema(description = "How polls show values. The default is `json`.")
        @Nullable DataFormat valueFormat) {

  ConsumerOptions toOptions() {
    return new ConsumerOptions(
        group == null ? null : Names.check("group", group),
        name == null ? null : Names.check("name", name),
        requireNonNullElse(autoOffsetReset, DEFAULTS.autoOffsetReset()),
        requireNonNullElse(autoCommit, DEFAULTS.autoCommit()),
        delay("autoCommitIntervalMs", autoCommitIntervalMs, DEFAULTS.autoCommitIntervalMs()),
        timeout("sessionTimeoutMs", sessionTimeoutMs, DEFAULTS.sessionTimeoutMs()),
        timeout("maxPollIntervalMs", maxPollIntervalMs, DEFAULTS.maxPollIntervalMs()),
        delay("handoverTimeoutMs", handoverTimeoutMs, DEFAULTS.handoverTimeoutMs()),
        assignor,
        requireNonNullElse(keyFormat, DEFAULTS.keyFormat()),
        requireNonNullElse(valueFormat, DEFAULTS.valueFormat()),
        null);
  }

  Subscription toInterest() {
    FieldChecks.notBoth("topics", topics, "partitions", partitions);
    FieldChecks.notBoth("pattern", pattern, "partitions", partitions);
    return FieldChecks.isGiven(partitions)
        ? new Subscription.Manual(PartitionJson.check(partitions))
        : new SubscriptionRequest(requireNonNullElse(topics, List.of()), pattern).toInterest();
  }

  private static int delay(String field, @Nullable Integer ms, int absent) {
    return WholeNumbers.checkOr(field, ms, 0, MAX_TIMEOUT_MS, absent);
  }

  private static int timeout(String field, @Nullable Integer ms, int absent) {
    return WholeNumbers.checkOr(field, ms, MIN_TIMEOUT_MS, MAX_TIMEOUT_MS, absent);
  }
}
