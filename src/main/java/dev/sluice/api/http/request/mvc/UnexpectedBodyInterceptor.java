package dev.sluice.api.http.request.mvc;

import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.body.RequestBodyReader;
import dev.sluice.engine.Names;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpHeaders;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;

/**
 * Refuses a body that its handler would silently ignore, such as options sent with a DELETE. Some
 * clients send an empty object or a null unasked, so those pass.
 */
final class UnexpectedBodyInterceptor implements HandlerInterceptor {
  private static final Pattern SAYS_NOTHING = Pattern.compile("|null|\\{\\s*+}");
  private static final Set<String> METHODS_WITH_BODIES = Set.of("POST", "PUT", "PATCH");

  private final RequestBodyReader bodies;

  UnexpectedBodyInterceptor(RequestBodyReader bodies) {
    this.bodies = bodies;
  }

  @Override
  public boolean preHandle(
      HttpServletRequest request, HttpServletResponse response, Object handler) {
    if (handler instanceof HandlerMethod route
        && StrictUrlInterceptor.isSluiceRoute(route)
        && hasBody(request)
        && !readsBody(route, request.getMethod())) {
      if (StrictUrlInterceptor.isLenient(route.getBeanType())) {
        bodies.readRaw(request).close(); // Tomcat sees a disconnect only after the body is read.
      } else {
        check(request, route);
      }
    }
    return true;
  }

  private void check(HttpServletRequest request, HandlerMethod route) {
    try (BufferedBody body = bodies.readLines(request, 0)) {
      String text = new String(body.bytes(), body.start(), body.length(), UTF_8).strip();
      if (!SAYS_NOTHING.matcher(text).matches()) {
        Set<String> known = StrictUrlInterceptor.queryParameters(route.getMethod());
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
