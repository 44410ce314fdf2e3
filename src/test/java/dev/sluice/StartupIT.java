package dev.sluice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.behaviour.ServerProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the jar says when it starts, and when it cannot. */
class StartupIT {
  @TempDir Path folder;

  @Test
  void aStartPrintsWhereThingsAreAndHoldsTheDirectoryAgainstASecondServer() throws IOException {
    Path data = folder.toRealPath().resolve("data");
    try (var first = new ServerProcess(folder).variable("SLUICE_PORT", "tcp://10.0.0.1:80")) {
      first.start();

      assertThat(refusalOf(new ServerProcess(folder))).contains(data.toString());

      first.client().createTopic("still-served", 1);
      first.stop();
      assertThat(first.output().lines())
          .containsExactly(
              "Sluice is listening on " + first.url(),
              "  Data directory: " + data,
              "  Swagger UI:     " + first.url() + "/swagger-ui.html");
    }
  }

  @Test
  void aTakenPortIsOneLine() throws IOException {
    try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThat(refusalOf(new ServerProcess(folder).port(taken.getLocalPort())))
          .contains("Port " + taken.getLocalPort() + " is in use", "--server.port");
    }
  }

  @Test
  void aBadSettingIsOneLineAndLeavesNoDataDirectory() {
    assertThat(refusalOf(new ServerProcess(folder).settings("sluice.limits.records=many")))
        .contains("sluice.limits.records must be a whole number");
    assertThat(folder.resolve("data")).doesNotExist();
  }

  @Test
  void aMalformedSettingsFileIsOneLine() throws IOException {
    Path config = Files.createDirectory(folder.resolve("config"));
    Files.writeString(config.resolve("application.yml"), "sluice:\n  data-dir: a\n engine: b\n");

    assertThat(refusalOf(new ServerProcess(folder))).contains("application.yml", "line 3");
  }

  private static String refusalOf(ServerProcess server) {
    try (server) {
      assertThat(server.runToExit()).isEqualTo(1);
      assertThat(server.output()).startsWith("Sluice cannot start. ").hasLineCount(1);
      return server.output();
    }
  }
}
