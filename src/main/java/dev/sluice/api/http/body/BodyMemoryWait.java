package dev.sluice.api.http.body;

import dev.sluice.api.http.async.AsyncRequest;
import dev.sluice.api.http.async.AsyncRequests;
import jakarta.servlet.http.HttpServletRequest;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A request that waits for memory for its body, and then runs its handler again, which takes the
 * lease over.
 */
class BodyMemoryWait extends AsyncRequest {
  private static final String ATTRIBUTE = BodyMemoryWait.class.getName();

  protected final BodyMemory.Lease lease;

  private final long wantedBytes;
  private final AtomicBoolean ownsLease = new AtomicBoolean(true);

  BodyMemoryWait(
      AsyncRequests requests,
      HttpServletRequest request,
      BodyMemory.Lease lease,
      long wantedBytes) {
    super(requests, request, RequestBodyReader.SMALL_BYTES);
    this.lease = lease;
    this.wantedBytes = wantedBytes;
  }

  /** The lease of a request that has waited, or else null. */
  static BodyMemory.@Nullable Lease takeLease(HttpServletRequest request) {
    return request.getAttribute(ATTRIBUTE) instanceof BodyMemoryWait waited
            && waited.ownsLease.getAndSet(false)
        ? waited.lease
        : null;
  }

  @Override
  protected void start() {
    resumeHandlerWith(wantedBytes);
  }

  @Override
  protected final void afterLastUse() {
    if (ownsLease.getAndSet(false)) {
      lease.close();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are handled here.
  protected final void resumeHandlerWith(long bytes) {
    lease
        .growTo(bytes)
        .whenCompleteAsync(
            (none, refused) -> {
              if (refused == null) {
                resumeHandler();
              } else {
                afterLastUse();
                failInHandler(BodyMemory.overloaded());
              }
            },
            requests::execute);
  }

  protected final synchronized void resumeHandler() {
    if (isOpen()) {
      request().setAttribute(ATTRIBUTE, this);
      dispatchAgain();
    }
  }
}
