package dev.sluice.security;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.Limits;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.MethodParameter;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.springframework.web.servlet.handler.MappedInterceptor;

/** Puts the checks in the way of requests. Without keys, none of them runs. */
@Configuration(proxyBeanMethods = false)
class SecurityConfiguration implements WebMvcConfigurer {
  private final boolean needsKey;
  private final Authenticator door;

  SecurityConfiguration(SecurityOptions options, Limits limits) {
    needsKey = options.needsKey();
    door = new Authenticator(options, limits);
  }

  /** After the browser's rules, so that a preflight needs no key and a page can read a 401. */
  @Bean
  FilterRegistrationBean<AuthenticationFilter> keyFilter(
      @Lazy @Qualifier("handlerExceptionResolver") HandlerExceptionResolver errors) {
    var registration = new FilterRegistrationBean<>(new AuthenticationFilter(door, errors));
    registration.setOrder(OriginFilter.ORDER + 1);
    registration.setEnabled(needsKey);
    return registration;
  }

  /** As a bean it comes first in every handler mapping, Actuator's included. */
  @Bean
  @Nullable MappedInterceptor routeGuard() {
    return needsKey ? new MappedInterceptor(null, new AuthorizationInterceptor(door)) : null;
  }

  @Bean
  OptionalAuthentication onlookers() {
    return new OptionalAuthentication(needsKey ? door : null);
  }

  @Override
  public void addArgumentResolvers(List<HandlerMethodArgumentResolver> resolvers) {
    resolvers.add(new CallerArgument());
  }

  private static final class CallerArgument implements HandlerMethodArgumentResolver {
    @Override
    public boolean supportsParameter(MethodParameter parameter) {
      return parameter.getParameterType() == Caller.class;
    }

    @Override
    public Caller resolveArgument(
        MethodParameter parameter,
        @Nullable ModelAndViewContainer container,
        NativeWebRequest request,
        @Nullable WebDataBinderFactory binders) {
      return Caller.of(requireNonNull(request.getNativeRequest(HttpServletRequest.class)));
    }
  }
}
