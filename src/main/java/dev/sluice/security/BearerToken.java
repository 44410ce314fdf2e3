package dev.sluice.security;

import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.security.authentication.AbstractAuthenticationToken;

/**
 * The text after {@code Authorization: Bearer}: a key's secret, which may have any visible
 * character, or a JWT.
 */
final class BearerToken extends AbstractAuthenticationToken {
  private static final long serialVersionUID = 1;
  private static final String SCHEME = "Bearer ";

  private final String text;

  private BearerToken(String text) {
    super(List.of());
    this.text = text;
  }

  static @Nullable BearerToken of(HttpServletRequest request) {
    String header = request.getHeader(HttpHeaders.AUTHORIZATION);
    return header != null && header.regionMatches(true, 0, SCHEME, 0, SCHEME.length())
        ? new BearerToken(header.substring(SCHEME.length()).strip())
        : null;
  }

  @Override
  public String getCredentials() {
    return text;
  }

  @Override
  public @Nullable Object getPrincipal() {
    return null;
  }
}
