package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.config.BadSettingException;
import dev.sluice.testkit.storage.TestStorage;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommandsTest {
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();
  @TempDir Path directory;

  @Test
  void onlySettingsStartAServer() {
    assertThat(Commands.startsServer()).isTrue();
    assertThat(Commands.startsServer("--server.port=0", "--sluice.data-dir=verify", "--debug"))
        .isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "verfy data",
        "--verify data",
        "--verify=a.b",
        "--hlep",
        "verify",
        "verify a b",
        "--server.port 9000",
        "--server.port=1 verify data",
        "@file"
      })
  void aMistakeIsAnErrorAndNoServer(String line) {
    assertThat(Commands.startsServer(line.split(" ", -1))).isFalse();
    assertThat(run(false, line.split(" ", -1))).isEqualTo(2);
    assertThat(err.toString()).contains("--help");
  }

  @Test
  void aCommandThatLacksItsDirectoryShowsHowItIsUsed() {
    assertThat(run(false, "repair")).isEqualTo(2);
    assertThat(run(false, "verify", directory.resolve("typo").toString())).isEqualTo(3);
    assertThat(err.toString()).contains("[--cut-journal] DIR", "There is no directory");
  }

  @Test
  void migratePassesItsSettingsOnAndABadOneIsAMistake() {
    assertThat(run(false, "migrate", "--a.b=1", "data", "--c.d=2")).isEqualTo(2);
    assertThat(err.toString().strip()).isEqualTo("Refused: [--a.b=1, --c.d=2]");
  }

  @Test
  void helpListsTheCommandsAndTheExitCodes() {
    assertThat(run(false, "--help")).isZero();
    assertThat(out.toString())
        .contains("verify", "repair", "--server.port", "The directory is damaged.");
  }

  @Test
  void theExitCodeTellsHowTheDirectoryIs() throws IOException {
    try (var data = new TestStorage(directory)) {
      data.create("t");
      data.fill("t", 10);
      assertThat(run(false, "verify", directory.toString())).isEqualTo(3);
      assertThat(err.toString()).contains("is in use").hasLineCount(1);
    }
    assertThat(run(false, "verify", directory.toString())).isZero();
    TestStorage.flipByte(directory.resolve("topics/t-0/00000000000000000000.log"), 100);

    assertThat(run(false, "verify", directory.toString())).isEqualTo(1);
    assertThat(run(false, "repair", directory.toString())).isZero();
    assertThat(out.toString()).contains("Offsets 0 to 9").doesNotContain("%");
    assertThat(run(true, "verify", directory.toString())).isZero();
    assertThat(out.toString()).contains("####] 100%");
  }

  private int run(boolean onTerminal, String... args) {
    return Commands.run(
        new PrintWriter(out, true),
        new PrintWriter(err, true),
        onTerminal,
        settings -> {
          throw new BadSettingException("Refused: " + settings);
        },
        args);
  }
}
