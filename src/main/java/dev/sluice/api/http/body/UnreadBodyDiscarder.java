package dev.sluice.api.http.body;

import dev.sluice.api.http.async.AsyncRequest;
import dev.sluice.api.http.async.AsyncRequestRegistry;
import dev.sluice.api.http.tomcat.NonBlockingBodyInput;
import dev.sluice.api.http.tomcat.TomcatCustomizer.UnreadBodyHandler;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.springframework.stereotype.Component;

/** Reads and drops, without a thread, the rest of a body whose response has been sent. */
@Component
record UnreadBodyDiscarder(AsyncRequestRegistry requests) implements UnreadBodyHandler {
  @Override
  public void discard(HttpServletRequest request, long maxBytes) {
    new Discarding(requests, request, maxBytes).open();
  }

  private static final class Discarding extends AsyncRequest {
    private final NonBlockingBodyInput input;
    private long bytesLeft;
    private boolean checked;

    Discarding(AsyncRequestRegistry requests, HttpServletRequest request, long maxBytes) {
      super(requests, request, 0);
      input = new NonBlockingBodyInput(request);
      bytesLeft = maxBytes;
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
          bytesLeft -= piece.remaining();
          piece.position(piece.limit());
          if (input.hasEnded() || bytesLeft < 0) {
            end();
          }
        }
      } catch (IOException clientLeft) {
        end();
      }
    }
  }
}
