package dev.sluice.api.http.tomcat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.api.http.tomcat.ConnectionResetWatch.DeliveryStatus;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.mock.web.MockHttpServletResponse;

/** A quick client's next request can arrive before the thread that flushed its response goes on. */
class ConnectionResetWatchTest {
  private final ConnectionResetWatch withoutConnection = ConnectionResetWatch.on(null);
  private final CompletableFuture<DeliveryStatus> earlyCheck =
      withoutConnection.check(Runnable::run);

  @Test
  void anEarlyCheckWaitsUntilTheResponseIsWritten() {
    assertThat(earlyCheck).isNotDone();

    withoutConnection.written(new MockHttpServletResponse());

    assertThat(earlyCheck).isCompletedWithValue(DeliveryStatus.SENT);
  }

  @Test
  void anEarlyCheckLearnsThatTheResponseWasNeverWritten() {
    withoutConnection.stopWriting();

    assertThat(earlyCheck).isCompletedWithValue(DeliveryStatus.LOST);
  }
}
