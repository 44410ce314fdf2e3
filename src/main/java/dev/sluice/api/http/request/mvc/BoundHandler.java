package dev.sluice.api.http.request.mvc;

import dev.sluice.api.http.request.BoundRoute;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.InvocationTargetException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.filter.ServerHttpObservationFilter;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;

/** A {@link BoundRoute}'s handler, with all that Spring MVC would look up for each request. */
final class BoundHandler {
  private static final Pattern ONE_VARIABLE = Pattern.compile("([^{*]+)(?:\\{(\\w+)}([^{*]+))?");

  final HandlerMethod handler;

  private final String pattern;
  private final String prefix;
  private final @Nullable String variable;
  private final String suffix;
  private final List<HandlerInterceptor> interceptors;
  private final List<BoundArgument> arguments;

  private interface BoundArgument {
    Object of(String variable, HttpServletRequest request, HttpServletResponse response);
  }

  BoundHandler(
      RequestMappingInfo mapping,
      HandlerMethod handler,
      List<HandlerInterceptor> interceptors,
      JsonBodyArgumentResolver bodies) {
    this.handler = handler;
    this.interceptors = interceptors;
    pattern = String.join(" * ", mapping.getPatternValues());
    Matcher parts = ONE_VARIABLE.matcher(pattern);
    Assert.state(parts.matches(), () -> handler + " has a path that cannot be bound");
    prefix = parts.group(1);
    variable = parts.group(2);
    suffix = variable == null ? "" : parts.group(3);
    Assert.state(
        mapping.getMethodsCondition().getMethods().equals(Set.of(RequestMethod.POST))
            && handler.isVoid(),
        () -> handler + " must serve POST and return nothing to be bound");
    arguments = Stream.of(handler.getMethodParameters()).map(each -> bind(each, bodies)).toList();
    ReflectionUtils.makeAccessible(handler.getMethod());
  }

  /**
   * The value of the path's variable, which is empty if it has none. Null for another path, and for
   * a value that would have to be decoded.
   */
  @Nullable String match(String path) {
    if (variable == null) {
      return path.equals(prefix) ? "" : null;
    }
    int end = path.length() - suffix.length();
    if (end <= prefix.length() || !path.endsWith(suffix) || !path.startsWith(prefix)) {
      return null;
    }
    for (int at = prefix.length(); at < end; at++) {
      char each = path.charAt(at);
      if (each == '/' || each == '%' || each == ';') {
        return null;
      }
    }
    return path.substring(prefix.length(), end);
  }

  /** Runs the interceptors and the handler, and throws what they throw. */
  void handle(String value, HttpServletRequest request, HttpServletResponse response)
      throws Throwable {
    if (variable != null) {
      request.setAttribute(
          HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE, Map.of(variable, value));
    }
    ServerHttpObservationFilter.findObservationContext(request)
        .ifPresent(span -> span.setPathPattern(pattern));
    for (HandlerInterceptor interceptor : interceptors) {
      if (!interceptor.preHandle(request, response, handler)) {
        return;
      }
    }
    var values = new Object[arguments.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = arguments.get(i).of(value, request, response);
    }
    try {
      handler.getMethod().invoke(handler.getBean(), values);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }

  private static BoundArgument bind(MethodParameter parameter, JsonBodyArgumentResolver bodies) {
    Class<?> type = parameter.getParameterType();
    if (type == String.class && parameter.hasParameterAnnotation(PathVariable.class)) {
      return (value, request, response) -> value;
    } else if (type == HttpServletRequest.class) {
      return (value, request, response) -> request;
    } else if (type == HttpServletResponse.class) {
      return (value, request, response) -> response;
    }
    Assert.state(bodies.supportsParameter(parameter), () -> parameter + " cannot be bound");
    return (value, request, response) -> bodies.read(parameter, request);
  }
}
