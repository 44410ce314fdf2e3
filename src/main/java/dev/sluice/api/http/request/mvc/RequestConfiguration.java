package dev.sluice.api.http.request.mvc;

import static java.util.Objects.requireNonNull;

import dev.sluice.api.http.body.RequestBodyReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.webmvc.autoconfigure.WebMvcRegistrations;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.PropertySource;
import org.springframework.http.MediaType;
import org.springframework.validation.Validator;
import org.springframework.web.accept.HeaderContentNegotiationStrategy;
import org.springframework.web.filter.RequestContextFilter;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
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

  RequestConfiguration(RequestBodyReader bodies) {
    this.bodies = bodies;
  }

  @Override
  public void addInterceptors(InterceptorRegistry registry) {
    registry.addInterceptor(new StrictRequestInterceptor(bodies));
  }

  /** Spring would build a validator at start-up. {@link JsonBodyArgumentResolver} has its own. */
  @Override
  public Validator getValidator() {
    return Validator.forType(Void.class, (target, errors) -> {});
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
  SmartInitializingSingleton recordBodiesFirst(
      RequestMappingHandlerAdapter adapter, JsonBodyArgumentResolver records) {
    return () -> {
      var resolvers = new ArrayList<HandlerMethodArgumentResolver>();
      resolvers.add(records);
      resolvers.addAll(requireNonNull(adapter.getArgumentResolvers()));
      adapter.setArgumentResolvers(resolvers);
    };
  }
}
