package dev.sluice.engine.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

class WakeLoopTest {
  private final Queue<Runnable> executor = new ArrayDeque<>();
  private final WakeLoop loop = new WakeLoop(executor::add, this::attempt);
  private BooleanSupplier outcome = () -> true;
  private int attempts;

  @Test
  void nothingRunsBeforeTheFirstResume() {
    loop.wake();
    assertThat(attemptsSoFar()).isZero();
    loop.resume();
    assertThat(attemptsSoFar()).isOne();
  }

  @Test
  void wakesDuringAnAttemptCauseOneMoreOnTheSameThread() {
    outcome =
        () -> {
          if (attempts == 1) {
            loop.wake();
            loop.wake();
          }
          return true;
        };
    loop.resume();
    executor.remove().run();
    assertThat(attempts).isEqualTo(2);
    assertThat(executor).isEmpty();
  }

  @Test
  void aWakeDuringAPauseIsKeptUntilTheResume() {
    outcome = () -> false;
    loop.resume();
    assertThat(attemptsSoFar()).isOne();
    loop.wake();
    assertThat(attemptsSoFar()).isOne();
    loop.resume();
    assertThat(attemptsSoFar()).isEqualTo(2);
  }

  @Test
  void aResumeWithoutAWakeGoesBackToWaiting() {
    outcome = () -> false;
    loop.resume();
    assertThat(attemptsSoFar()).isOne();
    loop.resume();
    assertThat(attemptsSoFar()).isOne();
    loop.wake();
    assertThat(attemptsSoFar()).isEqualTo(2);
  }

  private boolean attempt() {
    attempts++;
    return outcome.getAsBoolean();
  }

  private int attemptsSoFar() {
    while (!executor.isEmpty()) {
      executor.remove().run();
    }
    return attempts;
  }
}
