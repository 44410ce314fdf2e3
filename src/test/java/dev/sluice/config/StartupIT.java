package dev.sluice.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.process.ServerProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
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
              "  Console:        " + first.url() + "/console/",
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

  @Test
  void aMissingCertificateIsOneLine() {
    String store = "spring.ssl.bundle.pem.web.keystore.";
    var server =
        new ServerProcess(folder)
            .settings(
                "server.ssl.bundle=web",
                store + "certificate=absent.crt",
                store + "private-key=absent.key");

    assertThat(refusalOf(server)).contains("spring.ssl.bundle", "absent.");
  }

  @Test
  void noSecretReachesTheMostDetailedLogOrActuator() throws IOException {
    String secret = "hush4hush4hush4hush";
    try (var server =
        new ServerProcess(folder)
            .variable("SLUICE_SECURITY_KEYS_OPS_SECRET", secret)
            .variable(
                "SLUICE_SECURITY_KEYS_OPS_GRANTS",
                "produce:*,consume:*,admin:*,group:*,producer:*,metrics:*")
            .settings(
                "logging.level.root=debug", "management.endpoints.web.exposure.include=env")) {
      TestClient client = server.start().client();

      String environment = client.as(secret).get("/actuator/env").expect(200).text();
      client.as(secret + "x").get("/v1/topics").expect(401);
      try (var socket = new Socket(server.url().getHost(), server.url().getPort())) {
        // What a shell makes of a secret file with Windows line endings.
        String request = "GET / HTTP/1.1\r\nAuthorization: Bearer " + secret + "\r\r\n\r\n";
        socket.getOutputStream().write(request.getBytes(UTF_8));
        assertThat(socket.getInputStream().readNBytes(12))
            .asString(UTF_8)
            .isEqualTo("HTTP/1.1 400");
      }
      server.stop();

      assertThat(environment).contains("SLUICE_SECURITY_KEYS_OPS_SECRET").doesNotContain("hush");
      assertThat(server.output().lines()).anyMatch(line -> line.contains("DEBUG"));
      assertThat(server.output().lines().filter(line -> line.contains("hush"))).isEmpty();
    }
  }

  private static String refusalOf(ServerProcess server) {
    try (server) {
      assertThat(server.runToExit()).isEqualTo(1);
      assertThat(server.output()).startsWith("Sluice cannot start. ").hasLineCount(1);
      return server.output();
    }
  }
}
