package dev.sluice.api.http.request.mvc;

import static java.util.Objects.requireNonNull;

import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.body.RequestBodyReader;
import dev.sluice.api.http.request.JsonBodyBinder;
import dev.sluice.api.http.request.RequestBodyValidator;
import dev.sluice.engine.Limits;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.validation.Valid;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.webmvc.autoconfigure.WebMvcRegistrations;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.PropertySource;
import org.springframework.core.MethodParameter;
import org.springframework.http.MediaType;
import org.springframework.web.accept.HeaderContentNegotiationStrategy;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.filter.RequestContextFilter;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.config.annotation.ContentNegotiationConfigurer;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** Makes Spring MVC read requests by the API's conventions. */
@Configuration(proxyBeanMethods = false)
@PropertySource("classpath:dev/sluice/api/http/mvc.properties")
class RequestConfiguration implements WebMvcConfigurer {
  private final RequestBodyReader bodies;
  private final int maxEntries;

  RequestConfiguration(RequestBodyReader bodies, Limits limits) {
    this.bodies = bodies;
    this.maxEntries = JsonBodyBinder.maxEntries(limits);
  }

  @Override
  public void addInterceptors(InterceptorRegistry registry) {

    registry.addInterceptor(new StrictRequestInterceptor(bodies));
  }

  /**
   * Ignores the charsets in the Accept header. JSON is always UTF-8, and Spring would find that it
   * cannot write another only after the handler had done its work.
   */
  @Override
  public void configureContentNegotiation(ContentNegotiationConfigurer negotiation) {
    var header = new HeaderContentNegotiationStrategy();
    negotiation.strategies(
        List.of(
            request ->
                header.resolveMediaTypes(request).stream()
                    .map(RequestConfiguration::withoutCharset)
                    .toList()));
  }

  private static MediaType withoutCharset(MediaType type) {
    if (type.getCharset() == null) {
      return type;
    }
    var parameters = new LinkedHashMap<>(type.getParameters());
    parameters.keySet().removeIf("charset"::equalsIgnoreCase);
    return new MediaType(type, parameters);
  }

  @Bean
  static WebMvcRegistrations indexedRoutes() {
    return new WebMvcRegistrations() {
      @Override
      public RequestMappingHandlerMapping getRequestMappingHandlerMapping() {
        return new IndexedHandlerMapping();
      }
    };
  }

  /** Turns off a filter of Spring Boot's whose work the dispatcher servlet repeats. */
  @Bean
  FilterRegistrationBean<RequestContextFilter> noRequestContextFilter() {
    var registration = new FilterRegistrationBean<>(new RequestContextFilter());
    registration.setEnabled(false);
    return registration;
  }

  /** A resolver added through {@link WebMvcConfigurer} would come after Spring's own. */
  @Bean
  SmartInitializingSingleton recordBodiesFirst(RequestMappingHandlerAdapter adapter) {
    return () -> {
      var resolvers = new ArrayList<HandlerMethodArgumentResolver>();
      resolvers.add(new JsonBodyArgumentResolver());
      resolvers.addAll(requireNonNull(adapter.getArgumentResolvers()));
      adapter.setArgumentResolvers(resolvers);
    };
  }

  /**
   * Supplies each {@code @RequestBody} that is a record, and validates one that is {@code @Valid}.
   * Spring's message converters are bypassed: they go by the media type, and rebuild a body that is
   * labelled as a form from its parameters.
   */
  private final class JsonBodyArgumentResolver implements HandlerMethodArgumentResolver {
    private final RequestBodyValidator constraints = new RequestBodyValidator();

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
      try (BufferedBody body =
          bodies.readJson(requireNonNull(request.getNativeRequest(HttpServletRequest.class)))) {
        Object bound = JsonBodyBinder.read(body.text(), parameter.getParameterType(), maxEntries);
        if (parameter.hasParameterAnnotation(Valid.class)) {
          constraints.check(bound);
        }
        return bound;
      }
    }
  }
}
