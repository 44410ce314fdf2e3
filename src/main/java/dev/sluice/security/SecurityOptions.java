package dev.sluice.security;

import java.util.List;

/**
 * The settings under {@code sluice.security}, and where the server listens.
 *
 * @param allowAnonymous whether requests without a key are allowed on any address
 * @param allowedOrigins web origins besides the server's own, such as {@code https://app.example}
 * @param loopback whether the server listens on a loopback address only
 */
public record SecurityOptions(
    boolean allowAnonymous, List<String> allowedOrigins, boolean loopback) {}
