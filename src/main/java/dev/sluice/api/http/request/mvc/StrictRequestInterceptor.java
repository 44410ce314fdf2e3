package dev.sluice.api.http.request.mvc;

import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;

import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.body.RequestBodyReader;
import dev.sluice.api.http.request.AllowedQueryParameters;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.LenientRoutes;
import dev.sluice.engine.Names;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.Enumeration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpHeaders;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;

/**
 * Refuses the parts of a request that its handler would silently ignore: a query parameter that it
 * does not declare or that comes twice, a path parameter after a semicolon, and a body that it does
 * not read, such as options sent with a DELETE.
 */
final class StrictRequestInterceptor implements HandlerInterceptor {
  /** Some clients send an empty object or a null unasked, so those bodies pass. */
  private static final Pattern SAYS_NOTHING = Pattern.compile("|null|\\{\\s*+}");

  private static final Set<String> METHODS_WITH_BODIES = Set.of("POST", "PUT", "PATCH");

  private final Map<Method, Set<String>> declared = new ConcurrentHashMap<>();
  private final RequestBodyReader bodies;

  StrictRequestInterceptor(RequestBodyReader bodies) {
    this.bodies = bodies;
  }

  @Override
  public boolean preHandle(
      HttpServletRequest request, HttpServletResponse response, Object handler) {
    // The routes of Actuator and Swagger UI follow conventions of their own.
    if (!(handler instanceof HandlerMethod route)
        || !route.getBeanType().getName().startsWith("dev.sluice.")) {
      return true;
    }
    // Spring would read /v1/topics/orders;old as the topic 'orders'.
    if (request.getRequestURI().indexOf(';') >= 0) {
      throw INVALID_REQUEST.because("The path has a ';', which no name or id has. Remove it.");
    }
    if (request.getQueryString() != null && !isLenient(route)) {
      checkQuery(request, declaredBy(route));
    }
    if (hasBody(request) && !readsBody(route, request.getMethod())) {
      if (isLenient(route)) {
        bodies.readRaw(request).close(); // Tomcat sees a disconnect only after the body is read.
      } else {
        checkUnreadBody(request, declaredBy(route));
      }
    }
    return true;
  }

  private static boolean isLenient(HandlerMethod route) {
    return route.getBeanType().isAnnotationPresent(LenientRoutes.class);
  }

  private Set<String> declaredBy(HandlerMethod route) {
    return declared.computeIfAbsent(route.getMethod(), StrictRequestInterceptor::queryParameters);
  }

  private static void checkQuery(HttpServletRequest request, Set<String> known) {
    for (Enumeration<String> names = request.getParameterNames(); names.hasMoreElements(); ) {
      String name = names.nextElement();
      if (!known.contains(name)) {
        String remedy = known.isEmpty() ? "It takes none" : "Use: " + String.join(", ", known);
        throw INVALID_REQUEST
            .because(Names.quote(name) + " is not a query parameter of this route. " + remedy + ".")
            .at(FieldChecks.shortened(name));
      }
      if (request.getParameterValues(name).length > 1) {
        throw INVALID_REQUEST
            .because("The query parameter '" + name + "' is repeated. Send it once.")
            .at(name);
      }
    }
  }

  private static Set<String> queryParameters(Method method) {
    var names = new LinkedHashSet<String>();
    for (Parameter argument : method.getParameters()) {
      RequestParam bound = argument.getAnnotation(RequestParam.class);
      if (bound != null) {
        String alias = bound.name().isEmpty() ? bound.value() : bound.name();
        names.add(alias.isEmpty() ? argument.getName() : alias);
      }
    }
    AllowedQueryParameters unbound = method.getAnnotation(AllowedQueryParameters.class);
    if (unbound != null) {
      names.addAll(List.of(unbound.value()));
    }
    return names;
  }

  private void checkUnreadBody(HttpServletRequest request, Set<String> known) {
    try (BufferedBody body = bodies.readLines(request, 0)) {
      String text = body.text().strip();
      if (!SAYS_NOTHING.matcher(text).matches()) {
        String remedy =
            known.isEmpty()
                ? "Leave it out"
                : "Use its query parameters: " + String.join(", ", known);
        throw INVALID_REQUEST.because(
            "This route takes no body, but got %s. %s.".formatted(Names.quote(text), remedy));
      }
    }
  }

  private static boolean hasBody(HttpServletRequest request) {
    return request.getContentLengthLong() > 0
        || request.getHeader(HttpHeaders.TRANSFER_ENCODING) != null;
  }

  /** A handler is given its body as a record, or reads it from the request. */
  private static boolean readsBody(HandlerMethod route, String method) {
    if (METHODS_WITH_BODIES.contains(method)) {
      for (MethodParameter parameter : route.getMethodParameters()) {
        if (parameter.getParameterType() == HttpServletRequest.class
            || parameter.hasParameterAnnotation(RequestBody.class)) {
          return true;
        }
      }
    }
    return false;
  }
}
