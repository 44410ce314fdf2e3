package dev.sluice.testkit.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;

/** The signals that pause and resume a child process. Java can send neither. */
public enum ProcessSignal {
  STOP,
  CONT;

  public void sendTo(long pid) {
    try {
      Process kill = new ProcessBuilder("sh", "-c", "kill -s " + name() + " " + pid).start();
      assertThat(kill.onExit().join().exitValue()).as("the exit code of kill").isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
