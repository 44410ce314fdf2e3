package dev.sluice.api.http.body;

import dev.sluice.api.http.async.AsyncRequest;
import dev.sluice.api.http.async.AsyncRequestRegistry;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * A request that waits, with no thread, for the rest of its body or for memory for it. It then runs
 * its handler again, which takes the lease over. The body may be read only in Tomcat's callbacks,
 * so after a wait for memory it is the handler that goes on reading.
 */
final class RequestAwaitingBody extends AsyncRequest {
  private static final String ATTRIBUTE = RequestAwaitingBody.class.getName();

  private final BodyMemoryAllocator.Lease lease;
  private final long wantedBytes;
  private final @Nullable BodyAccumulator upload;
  private final AtomicBoolean ownsLease = new AtomicBoolean(true);
  private boolean reading = true;

  /** Waits for the rest of {@code upload}, or without one for {@code wantedBytes} of memory. */
  RequestAwaitingBody(
      AsyncRequestRegistry requests,
      HttpServletRequest request,
      BodyMemoryAllocator.Lease lease,
      long wantedBytes,
      @Nullable BodyAccumulator upload) {
    super(requests, request, RequestBodyReader.SMALL_BYTES);
    this.lease = lease;
    this.wantedBytes = wantedBytes;
    this.upload = upload;
  }

  /** The lease of a request that has waited, or else null. */
  static BodyMemoryAllocator.@Nullable Lease takeLease(HttpServletRequest request) {
    return request.getAttribute(ATTRIBUTE) instanceof RequestAwaitingBody waited
            && waited.ownsLease.getAndSet(false)
        ? waited.lease
        : null;
  }

  static SluiceException brokeOff() {
    return ErrorCode.INVALID_REQUEST.because(
        "The body broke off, stalled or came too slowly. Check its Content-Length or its chunks,"
            + " and send it again. The limits are under sluice.connections.");
  }

  @Override
  protected void start() {
    if (upload == null) {
      resumeHandlerWith(wantedBytes);
    } else {
      upload.reader.listen(() -> read(upload), () -> cutOff(brokeOff()));
      read(upload);
    }
  }

  /** After a second an upload counts as slow, and needs the same room as a long poll. */
  @Override
  protected void checkPeriodically() {
    if (upload != null && !lease.isSlow()) {
      lease.setSlow(true);
      if (!requests.hasRoomToWait(request())) {
        cutOff(
            ErrorCode.OVERLOADED.because(
                "The heap has no room for another slow upload. Try again shortly, or send faster."));
      }
    }
  }

  @Override
  protected void afterLastUse() {
    if (ownsLease.getAndSet(false)) {
      lease.close();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are handled here.
  private void resumeHandlerWith(long bytes) {
    lease
        .growTo(bytes)
        .whenCompleteAsync(
            (none, refused) -> {
              if (refused == null) {
                resumeHandler();
              } else {
                afterLastUse();
                failInHandler(BodyMemoryAllocator.overloaded());
              }
            },
            requests::execute);
  }

  private synchronized void resumeHandler() {
    if (isOpen()) {
      request().setAttribute(ATTRIBUTE, this);
      dispatchAgain();
    }
  }

  private synchronized void read(BodyAccumulator body) {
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
