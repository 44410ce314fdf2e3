package dev.sluice.api.http.restproxy;

import dev.sluice.api.http.openapi.ApiDocument;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Checks {@code Accept} before any handler of this package acts, and lists its document. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnRestProxy
class RestProxyConfiguration implements WebMvcConfigurer, HandlerInterceptor {
  private static final String PACKAGE = RestProxyConfiguration.class.getPackageName();

  @Bean
  static ApiDocument restProxyDocument() {
    return new ApiDocument("Kafka REST v2", RestProxyOpenApiController.PATH);
  }

  @Override
  public void addInterceptors(InterceptorRegistry registry) {
    // A probe accepts whatever it likes, and looks only at the status.
    registry
        .addInterceptor(this)
        .excludePathPatterns("/healthy/**", "/ready/**", "/_health/**", "/status/ready/**");
  }

  @Override
  public boolean preHandle(
      HttpServletRequest request, HttpServletResponse response, Object handler) {
    if (handler instanceof HandlerMethod route
        && route.getBeanType().getPackageName().equals(PACKAGE)) {
      KafkaMediaTypes.requireAcceptable(request);
    }
    return true;
  }
}
