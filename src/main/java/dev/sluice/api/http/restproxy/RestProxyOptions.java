package dev.sluice.api.http.restproxy;

import dev.sluice.engine.ConsumerOptions.OffsetReset;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings under {@code sluice.rest-v2}.
 *
 * @param dialect the dialect of an instance whose options name none, and of all other routes
 * @param autoOffsetReset where an instance starts if its options do not say
 * @param idleTimeout an instance that gets no request for this long ends
 * @param repeatAfterReset whether a poll's records are delivered again if its connection is reset
 * @param baseUrl where clients reach this server; empty to use the URL that the client called
 * @param trustedProxies the addresses and ranges whose forwarding headers are believed
 */
public record RestProxyOptions(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("auto") RestProxyDialect dialect,
    @DefaultValue("by-dialect") DefaultReset autoOffsetReset,
    @DefaultValue("5m") Duration idleTimeout,
    @DefaultValue("true") boolean repeatAfterReset,
    @DefaultValue("") String baseUrl,
    @DefaultValue List<String> trustedProxies) {

  /** An {@link OffsetReset}, or the choice to leave it to the instance's dialect. */
  public enum DefaultReset {
    BY_DIALECT,
    EARLIEST,
    LATEST,
    NONE
  }

  /** Confluent's proxy starts at the end. Strimzi's bridge is shipped to start at the beginning. */
  OffsetReset defaultResetFor(RestProxyDialect instance) {
    if (autoOffsetReset != DefaultReset.BY_DIALECT) {
      return OffsetReset.valueOf(autoOffsetReset.name());
    }
    return instance == RestProxyDialect.CONFLUENT ? OffsetReset.LATEST : OffsetReset.EARLIEST;
  }
}
