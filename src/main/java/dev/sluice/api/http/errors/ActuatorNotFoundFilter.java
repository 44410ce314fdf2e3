package dev.sluice.api.http.errors;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.boot.web.servlet.FilterRegistration;
import org.springframework.stereotype.Component;

/**
 * Actuator responds to an unknown health check with a bare 404. This marks the response as an
 * error, so that {@code ErrorPageValve} writes its body.
 */
@Component
@FilterRegistration(urlPatterns = "/actuator/*")
@SuppressWarnings("serial") // A filter is never serialized.
final class ActuatorNotFoundFilter extends HttpFilter {
  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    chain.doFilter(request, new NotFoundAsError(response));
  }

  private static final class NotFoundAsError extends HttpServletResponseWrapper {
    NotFoundAsError(HttpServletResponse response) {
      super(response);
    }

    @Override
    public void setStatus(int status) {
      if (status != SC_NOT_FOUND || isCommitted()) {
        super.setStatus(status);
        return;
      }
      try {
        sendError(status);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
