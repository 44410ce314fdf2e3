package dev.sluice.security;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;

/** The configured keys. A secret is found by its digest, at one cost however many there are. */
final class Keys implements AuthenticationProvider {
  private final Map<Digest, Caller> callers = new HashMap<>();

  Keys(List<SecurityOptions.Key> keys) {
    for (SecurityOptions.Key key : keys) {
      callers.put(key.secret(), Caller.ofKey(key.name(), key.grants(), Quota.of(key.rates())));
    }
  }

  @Override
  public @Nullable Authentication authenticate(Authentication sent) {
    Caller caller = callers.get(Digest.of(String.valueOf(sent.getCredentials())));
    return caller != null && (sent instanceof Bearer || sent.getName().equals(caller.name()))
        ? UsernamePasswordAuthenticationToken.authenticated(caller, null, List.of())
        : null;
  }

  @Override
  public boolean supports(Class<?> type) {
    return type == Bearer.class || type == UsernamePasswordAuthenticationToken.class;
  }
}
