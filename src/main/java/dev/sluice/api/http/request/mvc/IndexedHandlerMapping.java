package dev.sluice.api.http.request.mvc;

import dev.sluice.api.http.request.LenientRoutes;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/**
 * Finds a route by its method and last path segment, such as {@code records} or {@code poll}. For a
 * path with a variable Spring tries every route, which takes a sixth of the time of a small
 * produce. If the index finds no route or several, Spring's own search runs, so errors and ties are
 * unchanged.
 */
final class IndexedHandlerMapping extends RequestMappingHandlerMapping {
  /** Stands for the last segment of the routes that end in a variable. They are tried second. */
  private static final String VARIABLE = "{}";

  private final Map<RouteKey, List<Route>> routes = new HashMap<>(); // Complete before any request.

  private record RouteKey(String method, String lastSegment) {
    static RouteKey of(String method, String path) {
      return new RouteKey(method, path.substring(path.lastIndexOf('/') + 1));
    }
  }

  private record Route(RequestMappingInfo mapping, HandlerMethod handler) {}

  @Override
  protected void handlerMethodsInitialized(Map<RequestMappingInfo, HandlerMethod> handlers) {
    super.handlerMethodsInitialized(handlers);
    handlers.forEach(
        (mapping, handler) -> {
          var route = new Route(mapping, handler.createWithResolvedBean());
          for (var method : mapping.getMethodsCondition().getMethods()) {
            for (String pattern : mapping.getPatternValues()) {
              routes
                  .computeIfAbsent(
                      RouteKey.of(method.name(), pattern.endsWith("}") ? VARIABLE : pattern),
                      key -> new ArrayList<>())
                  .add(route);
            }
          }
        });
  }

  @Override
  protected @Nullable RequestMappingInfo getMappingForMethod(Method method, Class<?> controller) {
    RequestMappingInfo mapping = super.getMappingForMethod(method, controller);
    if (mapping == null || !controller.isAnnotationPresent(LenientRoutes.class)) {
      return mapping;
    }
    String[] paths =
        mapping.getPatternValues().stream()
            .flatMap(path -> path.endsWith("/") ? Stream.of(path) : Stream.of(path, path + "/"))
            .toArray(String[]::new);
    return mapping.mutate().paths(paths).build();
  }

  @Override
  protected @Nullable HandlerMethod lookupHandlerMethod(String path, HttpServletRequest request)
      throws Exception {
    List<Route> matches = matches(RouteKey.of(request.getMethod(), path), request);
    if (matches.isEmpty()) {
      matches = matches(new RouteKey(request.getMethod(), VARIABLE), request);
    }
    if (matches.size() != 1) {
      return super.lookupHandlerMethod(path, request);
    }
    Route match = matches.get(0);
    request.setAttribute(BEST_MATCHING_HANDLER_ATTRIBUTE, match.handler());
    handleMatch(match.mapping(), path, request);
    return match.handler();
  }

  private List<Route> matches(RouteKey key, HttpServletRequest request) {
    var matches = new ArrayList<Route>(1);
    for (Route route : routes.getOrDefault(key, List.of())) {
      RequestMappingInfo match = route.mapping().getMatchingCondition(request);
      if (match != null) {
        matches.add(new Route(match, route.handler()));
      }
    }
    return matches;
  }
}
