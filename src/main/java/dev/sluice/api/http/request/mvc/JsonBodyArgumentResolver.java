package dev.sluice.api.http.request.mvc;

import static java.util.Objects.requireNonNull;

import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.body.RequestBodyReader;
import dev.sluice.api.http.request.JsonBodyBinder;
import dev.sluice.api.http.request.RequestBodyValidator;
import dev.sluice.engine.Limits;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.validation.Valid;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;

/**
 * Supplies each {@code @RequestBody} that is a record, and validates one that is {@code @Valid}.
 * Spring's message converters are bypassed: they go by the media type, and rebuild a body that is
 * labelled as a form from its parameters.
 */
@Component
final class JsonBodyArgumentResolver implements HandlerMethodArgumentResolver {
  private final RequestBodyValidator constraints = new RequestBodyValidator();
  private final RequestBodyReader bodies;
  private final int maxEntries;

  JsonBodyArgumentResolver(RequestBodyReader bodies, Limits limits) {
    this.bodies = bodies;
    this.maxEntries = JsonBodyBinder.maxEntries(limits);
  }

  @Override
  public boolean supportsParameter(MethodParameter parameter) {
    return parameter.hasParameterAnnotation(RequestBody.class)
        && parameter.getParameterType().isRecord();
  }

  @Override
  public Object resolveArgument(
      MethodParameter parameter,
      @Nullable ModelAndViewContainer container,
      NativeWebRequest request,
      @Nullable WebDataBinderFactory binders) {
    return read(parameter, requireNonNull(request.getNativeRequest(HttpServletRequest.class)));
  }

  Object read(MethodParameter parameter, HttpServletRequest request) {
    try (BufferedBody body = bodies.readJson(request)) {
      Object bound = JsonBodyBinder.read(body.text(), parameter.getParameterType(), maxEntries);
      if (parameter.hasParameterAnnotation(Valid.class)) {
        constraints.check(bound);
      }
      return bound;
    }
  }
}
