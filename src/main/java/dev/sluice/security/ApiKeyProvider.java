package dev.sluice.security;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;

/**
 * Authenticates the configured API keys. A secret is looked up by its digest, in constant time
 * however many keys there are.
 */
final class ApiKeyProvider implements AuthenticationProvider {
  private final Map<SecretDigest, Caller> callers = new HashMap<>();

  ApiKeyProvider(List<SecurityOptions.ApiKey> keys) {
    for (SecurityOptions.ApiKey key : keys) {
      callers.put(key.secret(), Caller.ofKey(key.name(), key.grants(), Quota.of(key.rates())));
    }
  }

  @Override
  public @Nullable Authentication authenticate(Authentication sent) {
    Caller caller = callers.get(SecretDigest.of(String.valueOf(sent.getCredentials())));
    return caller != null && (sent instanceof BearerToken || sent.getName().equals(caller.name()))
        ? UsernamePasswordAuthenticationToken.authenticated(caller, null, List.of())
        : null;
  }

  @Override
  public boolean supports(Class<?> type) {
    return type == BearerToken.class || type == UsernamePasswordAuthenticationToken.class;
  }
}
