package dev.sluice.embedded.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(30)
class CommitDelayTest {
  private static final long AN_HOUR = Duration.ofHours(1).toNanos();

  private final CommitDelay delay = new CommitDelay();

  @ParameterizedTest
  @CsvSource({
    "a lone client,   1,  300000,       0",
    "many clients,   10,  300000,  300000",
    "on a slow disk, 10, 9000000, 1000000"
  })
  void onlyARoundOfSeveralIsFollowedByADelay(
      String who, int entries, long roundNanos, long expected) {
    assertThat(CommitDelay.nanosAfter(entries, roundNanos)).as(who).isEqualTo(expected);
  }

  @Test
  void aFullQueueIsNotKeptWaiting() {
    assertThat(CompletableFuture.runAsync(() -> delay.await(AN_HOUR, () -> 1000)))
        .succeedsWithin(Duration.ofSeconds(10));
  }

  @Test
  void theDelayEndsOnceTheQueueIsFull() throws InterruptedException {
    var looked = new CountDownLatch(1);
    var waiting =
        CompletableFuture.runAsync(
            () ->
                delay.await(
                    AN_HOUR,
                    () -> {
                      looked.countDown();
                      return 0;
                    }));
    looked.await();

    delay.onQueued(CommitDelay.FULL_ENTRIES);

    assertThat(waiting).succeedsWithin(Duration.ofSeconds(10));
  }
}
