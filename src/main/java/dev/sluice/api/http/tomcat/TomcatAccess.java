package dev.sluice.api.http.tomcat;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.apache.coyote.ActionCode;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/**
 * Things of Tomcat's that the Servlet API does not offer: its request threads before a request has
 * gone asynchronous, the moment at which a handler has returned, and a way to close a connection
 * whose reader has stopped reading.
 */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE) // Its valve is the outermost.
public final class TomcatAccess
    implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
  private static final String RESPONSE = TomcatAccess.class.getName() + ".response";
  private static final String AFTER_HANDLER = TomcatAccess.class.getName() + ".afterHandler";

  /**
   * Open requests keep their own time. Under any smaller timeout, 0 included, Tomcat 11.0 may take
   * one that has just ended for overdue, and then loses the next request on its connection.
   */
  private static final long NEVER = Long.MAX_VALUE;

  private final AtomicReference<@Nullable Connector> connector = new AtomicReference<>();

  @Override
  public void customize(TomcatServletWebServerFactory factory) {
    // The first is the API's. One for a separate management port comes later.
    factory.addConnectorCustomizers(created -> connector.compareAndSet(null, created));
    factory.addConnectorCustomizers(created -> created.setAsyncTimeout(NEVER));
    factory.addEngineValves(new OutermostValve());
  }

  /**
   * Runs a task on a request thread. Once the server has stopped, no request is left to need it.
   */
  public void execute(Runnable task) {
    Executor threads = requireNonNull(connector.get()).getProtocolHandler().getExecutor();
    try {
      if (threads != null) {
        threads.execute(task);
      }
    } catch (RejectedExecutionException stopped) {
      // The pool's queue has no limit, so it rejects only when it has been shut down.
    }
  }

  /**
   * What closes the connection of a request at once. It must not be run after the request has
   * ended.
   */
  public static Runnable connectionCloser(HttpServletRequest request) {
    var response = responseOf(request);
    return () -> response.getCoyoteResponse().action(ActionCode.CLOSE_NOW, null);
  }

  /** Lets go of what a request that is about to wait does not need. */
  public static void dropReaderBuffer(HttpServletRequest request) {
    ReaderBuffer.drop(responseOf(request).getRequest());
  }

  /** Whether the client of an open request, whose body has been read, has closed its side. */
  public static boolean hasClientClosed(HttpServletRequest request) {
    ClientConnection connection = connectionOf(request);
    return connection != null && connection.hasClientClosed();
  }

  /** The refusal for a client that has given up. It reaches one that has only stopped sending. */
  public static SluiceException clientClosed() {
    return ErrorCode.INVALID_REQUEST.because(
        "The client closed its side of the connection. Keep it open until the answer has come.");
  }

  /** The request below the Servlet API, whose streams end when the response does. */
  public static org.apache.coyote.Request coyoteRequestOf(HttpServletRequest request) {
    return responseOf(request).getCoyoteResponse().getRequest();
  }

  /** Null on a server with HTTP/2, where writing a response can block. */
  public static @Nullable ClientConnection connectionOf(HttpServletRequest request) {
    return ClientConnection.of(coyoteRequestOf(request));
  }

  /** Runs a task on the handler's thread, once nothing else there will touch the response. */
  public static void afterHandler(HttpServletRequest request, Runnable task) {
    request.setAttribute(AFTER_HANDLER, task);
  }

  private static Response responseOf(HttpServletRequest request) {
    return (Response) requireNonNull(request.getAttribute(RESPONSE));
  }

  private static final class OutermostValve extends ValveBase {
    OutermostValve() {
      super(/* asyncSupported= */ true);
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
      request.setAttribute(RESPONSE, response);
      getNext().invoke(request, response);
      if (request.getAttribute(AFTER_HANDLER) instanceof Runnable task) {
        request.removeAttribute(AFTER_HANDLER);
        task.run();
      } else if (!request.isAsync() && request.getContext() != null && hasBacklog(request)) {
        // Tomcat completes it only once all is sent, which holds back the pipelined requests.
        request.startAsync().complete();
      }
    }

    private static boolean hasBacklog(Request request) {
      ClientConnection connection = ClientConnection.of(request.getCoyoteRequest());
      return connection != null && connection.hasBacklog();
    }
  }
}
