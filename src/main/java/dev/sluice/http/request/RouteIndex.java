package dev.sluice.http.request;

import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/**
 * Finds a route by its method and its last word, such as {@code records} or {@code poll}. For a
 * path with a variable Spring tries every route, which is a sixth of a small produce. It still does
 * whenever this finds no route or several, so refusals and ties are as usual.
 */
final class RouteIndex extends RequestMappingHandlerMapping {
  private final Map<Key, List<Route>> routes = new HashMap<>(); // Complete before any request.

  private record Key(String method, String lastSegment) {
    static Key of(String method, String path) {
      return new Key(method, path.substring(path.lastIndexOf('/') + 1));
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
                  .computeIfAbsent(Key.of(method.name(), pattern), key -> new ArrayList<>())
                  .add(route);
            }
          }
        });
  }

  @Override
  protected @Nullable HandlerMethod lookupHandlerMethod(String path, HttpServletRequest request)
      throws Exception {
    RequestMappingInfo match = null;
    HandlerMethod handler = null;
    for (Route route : routes.getOrDefault(Key.of(request.getMethod(), path), List.of())) {
      RequestMappingInfo candidate = route.mapping().getMatchingCondition(request);
      if (candidate != null) {
        if (match != null) {
          return super.lookupHandlerMethod(path, request);
        }
        match = candidate;
        handler = route.handler();
      }
    }
    if (match == null) {
      return super.lookupHandlerMethod(path, request);
    }
    request.setAttribute(BEST_MATCHING_HANDLER_ATTRIBUTE, handler);
    handleMatch(match, path, request);
    return handler;
  }
}
