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
    List<Key> keys, @Nullable Issuer issuer, List<String> allowedOrigins, boolean loopback) {

  /** Whether callers must say who they are. */
  public boolean needsKey() {
    return !keys.isEmpty() || issuer != null;
  }

  boolean countsBytes() {
    return keys.stream().anyMatch(key -> key.rates().bytes() > 0)
        || (issuer != null && issuer.rates().bytes() > 0);
  }

  /** A key. No two have the same secret. */
  public record Key(String name, Digest secret, Grants grants, Rates rates) {}

  /**
   * An OpenID Connect issuer whose tokens are taken.
   *
   * @param rates for each subject
   */
  public record Issuer(String uri, String audience, String grantsClaim, Rates rates) {}

  /** How much a caller may use in a second. Zero is no limit. */
  public record Rates(long requests, long bytes) {}
}
