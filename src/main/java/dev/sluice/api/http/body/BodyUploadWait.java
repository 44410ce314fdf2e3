package dev.sluice.api.http.body;

import dev.sluice.api.http.async.AsyncRequests;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import org.springframework.http.HttpHeaders;

/**
 * Waits for the rest of a body, with no thread. The body may be read only in Tomcat's callbacks, so
 * after a wait for memory the handler is run again, and goes on reading.
 */
final class BodyUploadWait extends BodyMemoryWait {
  private final PartialBody body;
  private boolean reading = true;

  BodyUploadWait(
      AsyncRequests requests,
      HttpServletRequest request,
      BodyMemory.Lease lease,
      PartialBody body) {
    super(requests, request, lease, 0);
    this.body = body;
  }

  static SluiceException brokeOff() {
    return ErrorCode.INVALID_REQUEST.because(
        "The body broke off, stalled or came too slowly. Check its Content-Length or its chunks,"
            + " and send it again. The limits are under sluice.connections.");
  }

  @Override
  protected void start() {
    body.reader.listen(this::read, () -> cutOff(brokeOff()));
    read();
  }

  /** After a second an upload counts as slow, and needs the same room as a long poll. */
  @Override
  protected void checkPeriodically() {
    if (!lease.isSlow()) {
      lease.setSlow(true);
      if (!requests.hasRoomToWait(request())) {
        cutOff(
            ErrorCode.OVERLOADED.because(
                "The heap has no room for another slow upload. Try again shortly, or send faster."));
      }
    }
  }

  private synchronized void read() {
    if (!isOpen() || !reading) {
      return;
    }
    try {
      switch (body.read(lease)) {
        case WHOLE, TOO_LARGE -> resumeHandler();
        case AWAITS_MEMORY -> {
          reading = false;
          resumeHandlerWith(body.wantedBytes());
        }
        case AWAITS_CLIENT -> {}
      }
    } catch (IOException e) {
      cutOff(brokeOff());
    }
  }

  /** Responds without reading the rest, so the connection cannot be used again. */
  private synchronized void cutOff(SluiceException refusal) {
    if (isOpen()) {
      response().setHeader(HttpHeaders.CONNECTION, "close");
      fail(requests.isShuttingDown() ? Refusals.shuttingDown() : refusal);
    }
  }
}
