package dev.sluice.api.http.v1.records;

import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Refusals;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Checks a read's or a poll's maxRecords, maxBytes and waitMs against the limits. */
@Component
final class FetchLimits {
  static final int DEFAULT_MAX_RECORDS = 500;
  static final int DEFAULT_MAX_BYTES = 1 << 20;

  private final Limits limits;

  FetchLimits(Limits limits) {
    this.limits = limits;
  }

  /** A fetch from what the request gave. A default is never above its limit. */
  FetchOptions check(
      @Nullable Long maxRecords,
      @Nullable Long maxBytes,
      @Nullable Long waitMs,
      int defaultWaitMs) {
    var records =
        new FieldRange("maxRecords", 1, limits.records(), "records in a response", "records");
    var bytes =
        new FieldRange(
            "maxBytes", 1, limits.responseSize(), "bytes in a response", "response-size");
    var wait = new FieldRange("waitMs", 0, limits.waitMs(), "milliseconds of waiting", "wait-ms");
    return new FetchOptions(
        records.check(maxRecords, DEFAULT_MAX_RECORDS),
        bytes.check(maxBytes, DEFAULT_MAX_BYTES),
        wait.check(waitMs, defaultWaitMs));
  }

  private record FieldRange(String field, int least, int limit, String what, String setting) {
    int check(@Nullable Long given, int absent) {
      if (given == null) {
        return Math.min(absent, limit);
      }
      if (given > limit) {
        throw Refusals.limitExceeded(what, limit, setting).at(field);
      }
      return (int) WholeNumbers.check(field, given, least, limit);
    }
  }
}
