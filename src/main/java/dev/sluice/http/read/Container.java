package dev.sluice.http.read;

import static java.util.Objects.requireNonNull;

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
import org.springframework.stereotype.Component;

/**
 * Things of Tomcat's that the Servlet API does not offer: its request threads before a request has
 * gone asynchronous, and a way to close a connection whose reader has stopped reading.
 */
@Component
public final class Container implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
  private static final String RESPONSE = Container.class.getName() + ".response";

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
    factory.addContextValves(new ResponseExposer());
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
  public static Runnable hangUp(HttpServletRequest request) {
    var response = (Response) requireNonNull(request.getAttribute(RESPONSE));
    return () -> response.getCoyoteResponse().action(ActionCode.CLOSE_NOW, null);
  }

  /** Lets go of what a request that is about to wait does not need. */
  static void slim(HttpServletRequest request) {
    ReaderBuffer.drop(((Response) requireNonNull(request.getAttribute(RESPONSE))).getRequest());
  }

  /** Whether the client of an open request, whose body has been read, has closed its side. */
  static boolean hasClientClosed(HttpServletRequest request) {
    var response = (Response) requireNonNull(request.getAttribute(RESPONSE));
    var exchange = response.getCoyoteResponse().getRequest();
    exchange.action(ActionCode.AVAILABLE, true);
    return exchange.getAvailable() == 1; // How Tomcat reports the end. A next request is longer.
  }

  private static final class ResponseExposer extends ValveBase {
    ResponseExposer() {
      super(/* asyncSupported= */ true);
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
      request.setAttribute(RESPONSE, response);
      getNext().invoke(request, response);
    }
  }
}
