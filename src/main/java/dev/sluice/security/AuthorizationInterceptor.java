package dev.sluice.security;

import static dev.sluice.engine.ErrorCode.FORBIDDEN;
import static java.util.Objects.requireNonNull;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Map;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;

/**
 * Checks the caller against the {@link Needs} of the handler that Spring has chosen, before the
 * body is read. A separate table of URLs could parse a path differently from the router.
 */
record AuthorizationInterceptor(Authenticator authenticator) implements HandlerInterceptor {
  @Override
  public boolean preHandle(
      HttpServletRequest request, HttpServletResponse response, Object handler) {
    // The filter has usually done this, but a separate management port has no filter.
    Caller caller = authenticator.admit(request, response);
    if (handler instanceof HandlerMethod route
        && route.getBeanType().getName().startsWith("dev.sluice.")) {
      Needs rule = route.getMethodAnnotation(Needs.class);
      if (rule == null) {
        throw FORBIDDEN.because("This route has no access rule. Please report that as a bug.");
      }
      check(rule, caller, request);
    } else if (!caller.equals(Caller.NOBODY) && !request.getMethod().equals("OPTIONS")) {
      checkActuator(caller, request); // Not ours and not public, so Actuator's.
    }
    return true;
  }

  /** An endpoint that the operator exposes may show secrets, as a heap dump does. */
  private static void checkActuator(Caller caller, HttpServletRequest request) {
    caller.require(AccessRight.METRICS, Needs.ALL);
    Object pattern = request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
    if (!String.valueOf(pattern).endsWith("/prometheus")) {
      for (AccessRight right : AccessRight.values()) {
        caller.require(right, Needs.ALL);
      }
    }
  }

  private static void check(Needs rule, Caller caller, HttpServletRequest request) {
    AccessRight[] anyOf = rule.value();
    String on = rule.on();
    String name = on.isEmpty() || on.equals(Needs.ALL) ? on : pathVariable(request, on);
    for (AccessRight right : anyOf) {
      if (on.isEmpty() ? !caller.names(right).globs().isEmpty() : caller.has(right, name)) {
        return;
      }
    }
    if (anyOf.length > 0) {
      throw caller.lacks(name, anyOf);
    }
  }

  private static String pathVariable(HttpServletRequest request, String name) {
    var variables =
        (Map<?, ?>) request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    return (String) requireNonNull(variables.get(name), "A rule names no variable of its path");
  }
}
