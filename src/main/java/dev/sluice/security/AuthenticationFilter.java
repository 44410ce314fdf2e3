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
 * Lets a request in only through the {@link Authenticator}, before any route is looked for. It
 * wraps neither request nor response, and binds nothing to the thread, since answers come from
 * other threads.
 */
record AuthenticationFilter(Authenticator door, HandlerExceptionResolver errors) implements Filter {
  @Override
  public void doFilter(ServletRequest in, ServletResponse out, FilterChain chain)
      throws IOException, ServletException {
    var request = (HttpServletRequest) in;
    var response = (HttpServletResponse) out;
    try {
      door.admit(request, response);
    } catch (SluiceException refusal) {
      errors.resolveException(request, response, null, refusal);
      return;
    }
    chain.doFilter(request, response);
  }
}
