package dev.sluice.security;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings under {@code sluice.security}, and where the server listens.
 *
 * @param issuer null if no tokens are taken
 * @param allowedOrigins web origins besides the server's own, such as {@code https://app.example}
 * @param loopback whether the server listens on a loopback address only
 */
public record SecurityOptions(
    List<ApiKey> keys, @Nullable JwtIssuer issuer, List<String> allowedOrigins, boolean loopback) {

  /** Whether callers must say who they are. */
  public boolean needsKey() {
    return !keys.isEmpty() || issuer != null;
  }

  public boolean countsBytes() {
    return keys.stream().anyMatch(key -> key.rates().bytes() > 0)
        || (issuer != null && issuer.rates().bytes() > 0);
  }

  /** A key. No two have the same secret. */
  public record ApiKey(String name, SecretDigest secret, Grants grants, RateLimits rates) {}

  /**
   * An OpenID Connect issuer whose tokens are taken.
   *
   * @param rates for each subject
   */
  public record JwtIssuer(String uri, String audience, String grantsClaim, RateLimits rates) {}

  /** How much a caller may use in a second. Zero is no limit. */
  public record RateLimits(long requests, long bytes) {}
}
