package dev.sluice.api.http.body;

import dev.sluice.api.http.async.AsyncRequest;
import dev.sluice.api.http.async.AsyncRequests;
import dev.sluice.api.http.tomcat.NonBlockingBodyInput;
import dev.sluice.api.http.tomcat.UnreadBodyValve.UnreadBodyHandler;
import dev.sluice.engine.Limits;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.springframework.stereotype.Component;

/** Reads and drops, without a thread, the rest of a body whose response has been sent. */
@Component
record UnreadBodyDiscarder(AsyncRequests requests, Limits limits) implements UnreadBodyHandler {
  /** A refused body is read to its end if it is at most this many times the size limit. */
  private static final long SIZE_LIMITS = 4;

  @Override
  public long maxBytes() {
    return SIZE_LIMITS * limits.requestSize();
  }

  @Override
  public void discard(HttpServletRequest request) {
    new Discarding(request).open();
  }

  private final class Discarding extends AsyncRequest {
    private final NonBlockingBodyInput input;
    private long dropped;
    private boolean checked;

    Discarding(HttpServletRequest request) {
      super(UnreadBodyDiscarder.this.requests, request, 0);
      input = new NonBlockingBodyInput(request);
    }

    @Override
    protected void start() {
      input.listen(this::drop, this::end);
      drop();
    }

    @Override
    protected void checkPeriodically() {
      if (!checked && !requests.hasRoomToWait(request())) {
        end(); // Tomcat closes a connection whose body is unfinished.
      }
      checked = true;
    }

    private synchronized void drop() {
      try {
        while (isOpen()) {
          ByteBuffer piece = input.next();
          if (!piece.hasRemaining() && !input.hasEnded()) {
            return;
          }
          dropped += piece.remaining();
          piece.position(piece.limit());
          if (input.hasEnded() || dropped > maxBytes()) {
            end();
          }
        }
      } catch (IOException clientLeft) {
        end();
      }
    }
  }
}
