package dev.sluice.config;

import dev.sluice.kafka.client.KafkaOptions;
import java.util.List;
import org.springframework.boot.context.config.ConfigDataEnvironmentPostProcessor;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.core.env.SimpleCommandLinePropertySource;
import org.springframework.core.env.StandardEnvironment;

/** Gives a command the settings that a server would get: arguments, variables and files. */
public final class CommandSettings {
  private CommandSettings() {}

  /**
   * Reads how to reach the cluster.
   *
   * @throws IllegalArgumentException with a sentence for the operator
   */
  public static KafkaOptions kafkaOptions(List<String> arguments) {
    // A command says itself what failed, and a log would break its progress bar.
    LoggingSystem.get(CommandSettings.class.getClassLoader()).setLogLevel(null, LogLevel.OFF);
    var environment = new StandardEnvironment();
    environment
        .getPropertySources()
        .addFirst(new SimpleCommandLinePropertySource(arguments.toArray(String[]::new)));
    ConfigurationPropertySources.attach(environment);
    try {
      ConfigDataEnvironmentPostProcessor.applyTo(environment);
      return SettingsBinder.read(environment).kafkaOptions();
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(StartupFailureReporter.explain(e).orElseThrow(() -> e), e);
    }
  }
}
