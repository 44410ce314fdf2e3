package dev.sluice.api.http.console;

import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;

@Configuration(proxyBeanMethods = false)
class ConsoleConfiguration {
  /** Ahead of the security filters: the files hold no data, and the page is where one signs in. */
  @Bean
  FilterRegistrationBean<ConsoleFilter> consoleFilter() {
    var registration = new FilterRegistrationBean<>(new ConsoleFilter(new ConsoleFiles()));
    registration.addUrlPatterns("/", "/console/*");
    registration.setOrder(Ordered.HIGHEST_PRECEDENCE + 5);
    return registration;
  }
}
