package dev.sluice.security;

import static java.util.Objects.requireNonNull;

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

/** Registers authentication and authorization. On a server without keys, neither is installed. */
@Configuration(proxyBeanMethods = false)
class SecurityConfiguration implements WebMvcConfigurer {

  /**
   * It runs after {@link OriginFilter}, so that a preflight needs no key and a page can read a 401.
   */
  @Bean
  FilterRegistrationBean<AuthenticationFilter> authenticationFilter(
      SecurityOptions options,
      Authenticator authenticator,
      @Lazy @Qualifier("handlerExceptionResolver") HandlerExceptionResolver errors) {
    var registration =
        new FilterRegistrationBean<>(new AuthenticationFilter(authenticator, errors));
    registration.setOrder(OriginFilter.ORDER + 1);
    registration.setEnabled(options.needsKey());
    return registration;
  }

  /** As a bean it comes first in every handler mapping, Actuator's included. */
  @Bean
  @Nullable MappedInterceptor authorizationInterceptor(
      SecurityOptions options, Authenticator authenticator) {
    return options.needsKey()
        ? new MappedInterceptor(null, new AuthorizationInterceptor(authenticator))
        : null;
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
