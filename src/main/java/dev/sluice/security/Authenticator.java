package dev.sluice.security;

import static dev.sluice.engine.ErrorCode.QUOTA_EXCEEDED;
import static dev.sluice.engine.ErrorCode.UNAUTHENTICATED;

import dev.sluice.engine.Limits;
import dev.sluice.engine.SluiceException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.ArrayList;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.springframework.http.HttpHeaders;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.AuthenticationProvider;
import org.springframework.security.authentication.ProviderManager;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.web.authentication.AuthenticationConverter;
import org.springframework.security.web.authentication.DelegatingAuthenticationConverter;
import org.springframework.security.web.authentication.www.BasicAuthenticationConverter;
import org.springframework.stereotype.Component;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/**
 * Identifies the sender of a request by its key or token, and counts the request against its quota.
 */
@Component
public final class Authenticator {
  /** Never {@code Basic}, at which a browser would open a dialog of its own. */
  private static final String CHALLENGE = "Bearer realm=\"sluice\"";

  private static final String HOW_TO_AUTHENTICATE =
      " Send Authorization: Bearer SECRET, or the key's name and secret as Basic.";

  private final AuthenticationConverter credentials =
      new DelegatingAuthenticationConverter(BearerToken::of, new BasicAuthenticationConverter());
  private final AuthenticationManager authentication;
  private final Limits limits;
  private final boolean needsKey;

  Authenticator(SecurityOptions options, Limits limits) {
    this.limits = limits;
    needsKey = options.needsKey();
    var providers = new ArrayList<AuthenticationProvider>();
    providers.add(new ApiKeyProvider(options.keys()));
    if (options.issuer() != null) {
      providers.add(new JwtProvider(options.issuer()));
    }
    authentication = new ProviderManager(providers);
  }

  /**
   * Whether the sender of this thread's request has {@code metrics:*}. It is for paths that need no
   * key, where a wrong key counts as none.
   */
  public boolean maySeeMetrics() {
    try {
      return !needsKey
          || (RequestContextHolder.getRequestAttributes()
                  instanceof ServletRequestAttributes current
              && identify(current.getRequest()).has(Right.METRICS, Needs.ALL));
    } catch (SluiceException unidentified) {
      return false;
    }
  }

  /**
   * Returns the request's caller, or throws a refusal. A second call does not count the request
   * again.
   */
  Caller admit(HttpServletRequest request, HttpServletResponse response) {
    if (request.getAttribute(Caller.ATTRIBUTE) instanceof Caller admitted) {
      return admitted;
    }
    Caller caller =
        PublicPaths.include(request) ? Caller.NOBODY : identifyOrChallenge(request, response);
    long waitNanos = caller.quota.admit(Caller.declaredBodyBytes(request, limits));
    if (waitNanos > 0) {
      long seconds = TimeUnit.NANOSECONDS.toSeconds(waitNanos - 1) + 1;
      response.setHeader(HttpHeaders.RETRY_AFTER, Long.toString(seconds));
      throw QUOTA_EXCEEDED.because(
          "%s has used up its quota of %s a second. Try again in %s s."
              .formatted(caller, caller.isOverByteQuota() ? "bytes" : "requests", seconds));
    }
    request.setAttribute(Caller.ATTRIBUTE, caller);
    return caller;
  }

  private Caller identifyOrChallenge(HttpServletRequest request, HttpServletResponse response) {
    try {
      return identify(request);
    } catch (SluiceException refusal) {
      if (refusal.code() == UNAUTHENTICATED) {
        response.setHeader(HttpHeaders.WWW_AUTHENTICATE, CHALLENGE);
      }
      throw refusal;
    }
  }

  /** Refuses a request without a valid key, and counts nothing. */
  private Caller identify(HttpServletRequest request) {
    try {
      Authentication sent = credentials.convert(request);
      if (sent == null) {
        throw UNAUTHENTICATED.because("This server needs a key." + HOW_TO_AUTHENTICATE);
      }
      return (Caller) Objects.requireNonNull(authentication.authenticate(sent).getPrincipal());
    } catch (AuthenticationException e) {
      throw UNAUTHENTICATED.because("The key is not one of this server's." + HOW_TO_AUTHENTICATE);
    }
  }
}
