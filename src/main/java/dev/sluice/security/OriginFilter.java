package dev.sluice.security;

import dev.sluice.engine.SluiceException;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.cors.CorsUtils;
import org.springframework.web.servlet.HandlerExceptionResolver;

/** Applies {@link OriginRules} to every request, and adds CORS headers for the allowed origins. */
@Component
@Order(OriginFilter.ORDER)
final class OriginFilter extends HttpFilter {
  static final int ORDER = Ordered.HIGHEST_PRECEDENCE + 10;

  private static final long serialVersionUID = 1;
  private static final String PREFLIGHT_MAX_AGE_SECONDS = "600";

  private final transient OriginRules rules;
  private final transient HandlerExceptionResolver errors;

  /** The resolver is lazy because filters are made while Tomcat starts, before Spring MVC is. */
  OriginFilter(
      SecurityOptions options,
      @Lazy @Qualifier("handlerExceptionResolver") HandlerExceptionResolver errors) {
    this.rules = new OriginRules(options);
    this.errors = errors;
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    String origin = request.getHeader(HttpHeaders.ORIGIN);
    try {
      rules.checkHost(request.getServerName());
      if (origin != null) {
        rules.checkOrigin(origin, request.getHeader(HttpHeaders.HOST));
      }
    } catch (SluiceException refusal) {
      errors.resolveException(request, response, null, refusal);
      return;
    }
    if (origin != null) {
      response.addHeader(HttpHeaders.VARY, HttpHeaders.ORIGIN);
      response.setHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN, origin);
      response.setHeader(
          HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, "Location, Retry-After, WWW-Authenticate");
      if (CorsUtils.isPreFlightRequest(request)) {
        allowPreflight(request, response);
        return;
      }
    }
    chain.doFilter(request, response);
  }

  private static void allowPreflight(HttpServletRequest request, HttpServletResponse response) {
    response.setStatus(HttpServletResponse.SC_NO_CONTENT);
    response.setHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, PATCH, DELETE");
    response.setHeader(HttpHeaders.ACCESS_CONTROL_MAX_AGE, PREFLIGHT_MAX_AGE_SECONDS);
    String headers = request.getHeader(HttpHeaders.ACCESS_CONTROL_REQUEST_HEADERS);
    if (headers != null) {
      response.setHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_HEADERS, headers);
    }
  }
}
