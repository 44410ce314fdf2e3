package dev.sluice.api.http.restproxy;

import dev.sluice.engine.ConsumerOptions.Dialect;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an operator decides about Kafka REST v2.
 *
 * @param dialect that of an instance whose options do not tell, and of all other routes
 * @param autoOffsetReset that of an instance that does not say; null if its dialect decides
 * @param idleTimeout after which an instance that gets no request ends
 * @param repeatAfterReset whether a connection that is reset counts as having lost its delivery
 * @param baseUrl where clients reach this server, with no slash at its end; or empty
 * @param trustedProxies addresses and ranges whose word on the URL that a client called is taken
 */
public record RestProxyOptions(
    Dialect dialect,
    @Nullable OffsetReset autoOffsetReset,
    Duration idleTimeout,
    boolean repeatAfterReset,
    String baseUrl,
    List<String> trustedProxies) {}
