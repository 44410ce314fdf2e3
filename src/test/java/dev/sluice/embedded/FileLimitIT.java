package dev.sluice.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.process.ServerProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(OS.WINDOWS)
@Tag("long")
class FileLimitIT {
  @Test
  void moreConnectionsThanDescriptorsDoNotStopWrites(@TempDir Path folder) throws IOException {
    var sockets = new ArrayList<Socket>();
    try (var server = new ServerProcess(folder).fileLimit(400)) {
      TestClient http =
          server.settings("sluice.storage.checkpoint-interval=100ms").start().client();
      http.createTopic("wide", 200); // This connection stays open.
      for (int i = 0; i < 450; i++) {
        sockets.add(new Socket(InetAddress.getLoopbackAddress(), server.url().getPort()));
      }

      for (int partition = 0; partition < 200; partition++) {
        http.produce("wide", "{'partition':%s,'value':1}".formatted(partition)).expect(200);
      }
      await().until(() -> Files.exists(folder.resolve("data/topics/wide-199")));
      http.produce("wide", "{'partition':0,'value':2}").expect(200);

      http.get("/actuator/health/readiness").expect(200);
      assertThat(http.read("wide", 0, "").values()).containsExactly(1, 2);
      assertThat(server.output()).doesNotContain("Too many open files");
    } finally {
      for (Socket socket : sockets) {
        socket.close();
      }
    }
  }
}
