package dev.sluice.security;

import dev.sluice.engine.SluiceException;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.web.servlet.HandlerExceptionResolver;

/**
 * Refuses a request that the {@link Authenticator} does not admit, before Spring looks for a route.
 * Unlike Spring Security's filter chain it wraps neither request nor response, and keeps nothing in
 * a thread-local, because other threads write the responses.
 */
record AuthenticationFilter(Authenticator authenticator, HandlerExceptionResolver errors)
    implements Filter {
  @Override
  public void doFilter(ServletRequest in, ServletResponse out, FilterChain chain)
      throws IOException, ServletException {
    var request = (HttpServletRequest) in;
    var response = (HttpServletResponse) out;
    try {
      authenticator.admit(request, response);
    } catch (SluiceException refusal) {
      errors.resolveException(request, response, null, refusal);
      return;
    }
    chain.doFilter(request, response);
  }
}
