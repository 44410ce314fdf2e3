package dev.sluice.security;

import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSelector;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.RateLimitReachedException;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.DefaultResourceRetriever;
import com.nimbusds.jose.util.JSONObjectUtils;
import com.nimbusds.jose.util.Resource;
import com.nimbusds.jose.util.ResourceRetriever;
import dev.sluice.engine.Names;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.text.ParseException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An issuer's signing keys. They are fetched for the first token, not at start-up, and again when
 * the cache expires or a token names an unknown key. While the issuer is down, the last ones stay
 * in use.
 */
final class IssuerJwkSource implements JWKSource<SecurityContext> {
  static final Duration CACHE_TTL = Duration.ofMinutes(5);

  private static final Logger LOG = LoggerFactory.getLogger(IssuerJwkSource.class);
  private static final Duration MAX_OUTAGE = Duration.ofHours(24);

  /** The issuer is asked at most twice in this time, however many unknown keys tokens name. */
  private static final Duration RATE_LIMIT_INTERVAL = Duration.ofSeconds(10);

  private static final int TIMEOUT_MS = 3000;
  private static final int MAX_DOCUMENT_BYTES = 1 << 20;

  private final String issuer;
  private final ResourceRetriever web =
      new DefaultResourceRetriever(TIMEOUT_MS, TIMEOUT_MS, MAX_DOCUMENT_BYTES);
  private final JWKSource<SecurityContext> cached;

  private volatile boolean issuerReachable;

  IssuerJwkSource(String issuer) {
    this.issuer = issuer;
    cached =
        JWKSourceBuilder.<SecurityContext>create(discoveryUrl(issuer), this::fetch)
            .cache(CACHE_TTL.toMillis(), 2L * TIMEOUT_MS)
            .refreshAheadCache(false)
            .rateLimited(RATE_LIMIT_INTERVAL.toMillis())
            .outageTolerant(MAX_OUTAGE.toMillis())
            .build();
  }

  @Override
  public List<JWK> get(JWKSelector selector, @Nullable SecurityContext context)
      throws KeySourceException {
    try {
      return cached.get(selector, context);
    } catch (RateLimitReachedException e) {
      if (issuerReachable) {
        return List.of(); // It has just been asked, and has no such key.
      }
      throw e;
    }
  }

  private Resource fetch(URL discovery) throws IOException {
    try {
      Resource keys = web.retrieveResource(keysUrl(web.retrieveResource(discovery)));
      JWKSet.parse(keys.getContent());
      issuerReachable = true;
      return keys;
    } catch (IOException | ParseException e) {
      issuerReachable = false;
      LOG.warn("The signing keys of {} cannot be fetched: {}", issuer, e.toString());
      throw new IOException(e);
    }
  }

  private URL keysUrl(Resource discovery) throws IOException, ParseException {
    Map<String, Object> document = JSONObjectUtils.parse(discovery.getContent());
    String named = String.valueOf(document.get("issuer"));
    if (!named.equals(issuer)) {
      throw new IOException(
          "It calls itself %s, and sluice.security.jwt.issuer-uri must be exactly that."
              .formatted(Names.quote(named)));
    }
    URI keys = JSONObjectUtils.getURI(document, "jwks_uri");
    String scheme = keys == null ? null : keys.getScheme();
    if (keys == null || !("https".equals(scheme) || issuer.startsWith(scheme + "://"))) {
      throw new IOException("Its jwks_uri is missing, or less secure than the issuer's own URL.");
    }
    return keys.toURL();
  }

  private static URL discoveryUrl(String issuer) {
    try {
      return URI.create(issuer.replaceFirst("/$", "") + "/.well-known/openid-configuration")
          .toURL();
    } catch (MalformedURLException e) {
      throw new IllegalArgumentException("The settings let through an issuer that is no URL", e);
    }
  }
}
