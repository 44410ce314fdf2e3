package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.process.ServerProcess;
import dev.sluice.testkit.storage.TestStorage;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The jar's commands, as an operator meets them. */
class CommandsIT {
  @TempDir Path folder;

  @Test
  void theVersionComesWithoutAServer() {
    assertThat(run(0, "--version")).matches("Sluice \\d+\\.\\d+\\.\\d+\\S* \\(data format 2\\)\\R");
    assertThat(run(2, "verfy", "data")).contains("verify");
    assertThat(folder.resolve("data")).doesNotExist();
  }

  @Test
  void aConsumerThatDamageHasStoppedMovesOnAfterARepair() throws IOException {
    try (var server = new ServerProcess(folder).start()) {
      TestClient http = server.client();
      http.createTopic("t", 1);
      http.fill("t", 0, 0, 10);
      server.stop();
      TestStorage.flipByte(folder.resolve("data/topics/t-0/00000000000000000000.log"), 70);
      server.start();
      http.fill("t", 0, 10, 12);
      TestConsumer consumer = http.consumer("{'group':'g','topics':['t']}");
      consumer
          .pollWith("'waitMs':0")
          .join()
          .refused(500, "corrupt-data")
          .saying("repair")
          .has("/nextOffset", "10");
      assertThat(run(3, "repair", "data")).contains("is in use");
      server.kill();

      assertThat(run(1, "verify", "data")).contains("Offsets 0 to 9 cannot be read");
      run(0, "repair", "data");

      server.start();
      assertThat(consumer.poll().values()).containsExactly(10, 11);
      consumer.commit();
      http.get("/v1/groups/g").has("/lag", "0");
    }
  }

  private String run(int exitCode, String... arguments) {
    try (var command = new ServerProcess(folder)) {
      assertThat(command.runCommand(arguments)).as(command::output).isEqualTo(exitCode);
      return command.output();
    }
  }
}
