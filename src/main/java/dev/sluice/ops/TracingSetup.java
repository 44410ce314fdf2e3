package dev.sluice.ops;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;

/**
 * Turns {@code sluice.tracing} into Spring Boot's settings. Without an endpoint it disables the
 * auto-configurations for tracing and observation, because observing a request costs about as much
 * as a small produce does.
 */
final class TracingSetup
    implements EnvironmentPostProcessor, AutoConfigurationImportFilter, EnvironmentAware {
  private static final String ENDPOINT = "sluice.tracing.endpoint";

  private static final List<String> ONLY_FOR_TRACING =
      List.of(
          "org.springframework.boot.micrometer.observation.",
          "org.springframework.boot.micrometer.tracing.",
          "org.springframework.boot.opentelemetry.",
          "org.springframework.boot.webmvc.autoconfigure.WebMvcObservationAutoConfiguration");

  private static final Map<String, Object> ON =
      Map.of(
          "management.opentelemetry.tracing.export.otlp.endpoint",
          "${" + ENDPOINT + "}",
          "management.observations.enable.spring.security",
          false);

  private static final Map<String, Object> OFF = Map.of("management.tracing.export.enabled", false);

  private boolean on;

  @Override
  public void postProcessEnvironment(
      ConfigurableEnvironment environment, SpringApplication application) {
    setEnvironment(environment);
    environment.getPropertySources().addLast(new MapPropertySource("tracing", on ? ON : OFF));
  }

  @Override
  public void setEnvironment(Environment environment) {
    on = !environment.resolvePlaceholders("${" + ENDPOINT + ":}").isEmpty();
  }

  @Override
  public boolean[] match(@Nullable String[] candidates, AutoConfigurationMetadata metadata) {
    var wanted = new boolean[candidates.length];
    for (int i = 0; i < candidates.length; i++) {
      String name = candidates[i];
      wanted[i] = on || name == null || ONLY_FOR_TRACING.stream().noneMatch(name::startsWith);
    }
    return wanted;
  }
}
