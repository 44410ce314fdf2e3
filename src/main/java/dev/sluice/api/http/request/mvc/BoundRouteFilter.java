package dev.sluice.api.http.request.mvc;

import static java.util.Objects.requireNonNull;

import dev.sluice.api.http.request.BoundRoute;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.web.servlet.FilterRegistration;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.handler.MappedInterceptor;

/**
 * Calls the handler of a {@link BoundRoute} without the dispatcher servlet. It is the last filter,
 * and uses Spring MVC's own handlers, interceptors and exception resolvers, so a route has one
 * implementation. A request that needs any decoding or negotiation goes on to the servlet.
 */
@Component
@FilterRegistration(dispatcherTypes = {DispatcherType.REQUEST, DispatcherType.ASYNC})
final class BoundRouteFilter implements Filter, SmartInitializingSingleton {
  /** What common clients send, all of which take JSON. */
  private static final Set<String> ACCEPTS_JSON =
      Set.of(
          "*/*", "application/json", "application/json, */*", "application/json, text/plain, */*");

  private final ObjectProvider<IndexedHandlerMapping> mapping;
  private final ObjectProvider<HandlerExceptionResolver> resolvers;
  private final ObjectProvider<JsonBodyArgumentResolver> bodies;

  // Both are complete before any request.
  private List<BoundHandler> handlers = List.of();
  private List<HandlerExceptionResolver> errors = List.of();

  /** Filters are made while Tomcat starts, before Spring MVC is. */
  BoundRouteFilter(
      ObjectProvider<IndexedHandlerMapping> mapping,
      ObjectProvider<HandlerExceptionResolver> resolvers,
      ObjectProvider<JsonBodyArgumentResolver> bodies) {
    this.bodies = bodies;
    this.mapping = mapping;
    this.resolvers = resolvers;
  }

  @Override
  public void afterSingletonsInstantiated() {
    IndexedHandlerMapping routes = mapping.getObject();
    List<HandlerInterceptor> interceptors =
        Stream.of(requireNonNull(routes.getAdaptedInterceptors()))
            .map(BoundRouteFilter::unwrap)
            // Spring's own only offer beans to views.
            .filter(each -> each.getClass().getName().startsWith("dev.sluice."))
            .toList();
    handlers =
        routes.getHandlerMethods().entrySet().stream()
            .filter(route -> route.getValue().hasMethodAnnotation(BoundRoute.class))
            .map(
                route ->
                    new BoundHandler(
                        route.getKey(),
                        route.getValue().createWithResolvedBean(),
                        interceptors,
                        bodies.getObject()))
            .toList();
    errors = resolvers.orderedStream().toList();
  }

  @Override
  public void doFilter(ServletRequest in, ServletResponse out, FilterChain chain)
      throws IOException, ServletException {
    var request = (HttpServletRequest) in;
    if (request.getMethod().equals("POST") && request.getPathInfo() == null) {
      String path = request.getRequestURI().substring(request.getContextPath().length());
      for (BoundHandler bound : handlers) {
        String value = bound.match(path);
        if (value != null && acceptsJson(request)) {
          handle(bound, value, request, (HttpServletResponse) out);
          return;
        }
      }
    }
    chain.doFilter(in, out);
  }

  private void handle(
      BoundHandler bound, String value, HttpServletRequest request, HttpServletResponse response)
      throws ServletException {
    try {
      bound.handle(value, request, response);
    } catch (Throwable thrown) {
      Exception failure = thrown instanceof Exception e ? e : new ServletException(thrown);
      for (HandlerExceptionResolver resolver : errors) {
        if (resolver.resolveException(request, response, bound.handler, failure) != null) {
          return;
        }
      }
      throw new ServletException(thrown);
    }
  }

  private static boolean acceptsJson(HttpServletRequest request) {
    String accept = request.getHeader(HttpHeaders.ACCEPT);
    return accept == null || ACCEPTS_JSON.contains(accept);
  }

  /** A bound route has every interceptor, whatever paths that is mapped to. */
  private static HandlerInterceptor unwrap(HandlerInterceptor interceptor) {
    return interceptor instanceof MappedInterceptor mapped ? mapped.getInterceptor() : interceptor;
  }
}
