package dev.sluice.api.http.request.mvc;

import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.Lenient;
import dev.sluice.api.http.request.QueryParameters;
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
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;

/**
 * Refuses the parts of a URL that a handler would silently ignore: a query parameter that it does
 * not declare or that comes twice, and a path parameter after a semicolon.
 */
final class StrictUrlInterceptor implements HandlerInterceptor {
  private final Map<Method, Set<String>> declared = new ConcurrentHashMap<>();

  @Override
  public boolean preHandle(
      HttpServletRequest request, HttpServletResponse response, Object handler) {
    if (handler instanceof HandlerMethod route && isSluiceRoute(route)) {
      // Spring would read /v1/topics/orders;old as the topic 'orders'.
      if (request.getRequestURI().indexOf(';') >= 0) {
        throw INVALID_REQUEST.because("The path has a ';', which no name or id has. Remove it.");
      }
      if (request.getQueryString() != null && !isLenient(route.getBeanType())) {
        checkQuery(
            request,
            declared.computeIfAbsent(route.getMethod(), StrictUrlInterceptor::queryParameters));
      }
    }
    return true;
  }

  /** The routes of Actuator and Swagger UI follow conventions of their own. */
  static boolean isSluiceRoute(HandlerMethod route) {
    return route.getBeanType().getName().startsWith("dev.sluice.");
  }

  static boolean isLenient(Class<?> controller) {
    return controller.isAnnotationPresent(Lenient.class);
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

  static Set<String> queryParameters(Method method) {
    var names = new LinkedHashSet<String>();
    for (Parameter argument : method.getParameters()) {
      RequestParam bound = argument.getAnnotation(RequestParam.class);
      if (bound != null) {
        String alias = bound.name().isEmpty() ? bound.value() : bound.name();
        names.add(alias.isEmpty() ? argument.getName() : alias);
      }
    }
    QueryParameters unbound = method.getAnnotation(QueryParameters.class);
    if (unbound != null) {
      names.addAll(List.of(unbound.value()));
    }
    return names;
  }
}
