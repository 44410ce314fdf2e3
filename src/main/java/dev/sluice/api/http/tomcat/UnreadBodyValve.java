package dev.sluice.api.http.tomcat;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;

/**
 * Sends a response whose request body is still arriving, and has the rest of that body dropped.
 *
 * <p>Many clients read no response until they have sent everything. If the connection closed before
 * that, they would see a broken pipe in place of a refusal.
 */
public final class UnreadBodyValve extends ValveBase {
  private final Supplier<UnreadBodyHandler> handler;

  /** Drops what is left of a body. */
  public interface UnreadBodyHandler {
    /** The longest body worth reading. After a longer one the connection is closed. */
    long maxBytes();

    void discard(HttpServletRequest request);
  }

  UnreadBodyValve(Supplier<UnreadBodyHandler> handler) {
    super(/* asyncSupported= */ true);
    this.handler = handler;
  }

  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    getNext().invoke(request, response);
    if (!request.isAsync()
        && request.getContext() != null
        && NonBlockingBodyInput.isDeclared(request)
        && !request.isFinished()
        && request.getContentLengthLong() <= handler.get().maxBytes()
        && !new NonBlockingBodyInput(request).hasArrived()) {
      response.finishResponse();
      if (TomcatAccess.isIoAllowed(response)) {
        handler.get().discard(request);
      }
    }
  }
}
