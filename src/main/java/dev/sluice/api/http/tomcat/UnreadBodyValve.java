package dev.sluice.api.http.tomcat;

import dev.sluice.api.http.async.AsyncRequest;
import dev.sluice.api.http.async.AsyncRequests;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.apache.coyote.ActionCode;

/**
 * Sends a response, and then reads and drops what is left of its request's body, with no thread.
 *
 * <p>Many clients read no response until they have sent everything. If the connection closed before
 * that, they would see a broken pipe in place of a refusal.
 */
public final class UnreadBodyValve extends ValveBase {
  private final Supplier<AsyncRequests> requests;
  private final long maxDroppedBytes;

  public UnreadBodyValve(Supplier<AsyncRequests> requests, long maxDroppedBytes) {
    super(/* asyncSupported= */ true);
    this.requests = requests;
    this.maxDroppedBytes = maxDroppedBytes;
  }

  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    getNext().invoke(request, response);
    if (!request.isAsync()
        && request.getContext() != null
        && NonBlockingBodyInput.isDeclared(request)
        && !request.isFinished()
        && request.getContentLengthLong() <= maxDroppedBytes
        && !new NonBlockingBodyInput(request).hasArrived()) {
      response.finishResponse();
      var canRead = new AtomicBoolean();
      response.getCoyoteResponse().action(ActionCode.IS_IO_ALLOWED, canRead);
      if (canRead.get()) {
        new Discard(request).open();
      }
    }
  }

  private final class Discard extends AsyncRequest {
    private final NonBlockingBodyInput reader;
    private long dropped;
    private boolean checked;

    Discard(HttpServletRequest request) {
      super(UnreadBodyValve.this.requests.get(), request, 0);
      reader = new NonBlockingBodyInput(request);
    }

    @Override
    protected void start() {
      reader.listen(this::drop, this::end);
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
          ByteBuffer piece = reader.next();
          if (!piece.hasRemaining() && !reader.hasEnded()) {
            return;
          }
          dropped += piece.remaining();
          piece.position(piece.limit());
          if (reader.hasEnded() || dropped > maxDroppedBytes) {
            end();
          }
        }
      } catch (IOException clientLeft) {
        end();
      }
    }
  }
}
