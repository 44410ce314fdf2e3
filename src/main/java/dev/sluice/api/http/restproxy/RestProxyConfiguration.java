package dev.sluice.api.http.restproxy;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.PropertySource;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Checks {@code Accept} before any handler of this package acts, and lists its document. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnRestProxy
@PropertySource("classpath:dev/sluice/api/http/restproxy/swagger-ui.properties")
class RestProxyConfiguration implements WebMvcConfigurer, HandlerInterceptor {
  private static final String PACKAGE = RestProxyConfiguration.class.getPackageName();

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
