package dev.sluice.http.request;

import org.springframework.boot.tomcat.TomcatConnectorCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.PropertySource;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Makes Spring MVC and Tomcat read requests by the API's conventions. */
@Configuration(proxyBeanMethods = false)
@PropertySource("classpath:dev/sluice/http/mvc.properties")
class RequestConfiguration implements WebMvcConfigurer {
  @Override
  public void addInterceptors(InterceptorRegistry registry) {
    registry.addInterceptor(new UrlCheck());
  }

  /** {@code curl -d} labels JSON as a form, which Tomcat would consume to look for parameters. */
  @Bean
  static TomcatConnectorCustomizer parametersComeOnlyFromTheQuery() {
    return connector -> connector.setParseBodyMethods("");
  }
}
