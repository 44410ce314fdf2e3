package dev.sluice.api.http.tomcat;

import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import org.apache.coyote.Adapter;
import org.apache.coyote.http11.AbstractHttp11Protocol;
import org.apache.coyote.http11.Http11Processor;
import org.apache.tomcat.util.net.AbstractEndpoint.Handler.SocketState;
import org.apache.tomcat.util.net.SocketEvent;
import org.apache.tomcat.util.net.SocketWrapperBase;
import org.jspecify.annotations.Nullable;

/** Has a connection send its backlog before it closes or reads its next request. */
final class BacklogFlushingProcessor extends Http11Processor {
  /** The thread that runs a task of {@link ClientConnection#resume}, if any. */
  private volatile @Nullable Thread resuming;

  BacklogFlushingProcessor(AbstractHttp11Protocol<?> protocol, Adapter adapter) {
    super(protocol, adapter);
  }

  @Override
  public SocketState process(SocketWrapperBase<?> socket, SocketEvent event) throws IOException {
    if (!(socket instanceof ClientConnection connection)) {
      return processRequests(socket, event);
    }
    SocketState next = connection.postponed;
    connection.postponed = null;
    if (next == null) {
      request.setNote(ClientConnection.NOTE, connection);
      if (event == SocketEvent.OPEN_READ) {
        run(connection.task.getAndSet(null));
      }
      next = processRequests(socket, event);
    } else if (event != SocketEvent.OPEN_WRITE && event != SocketEvent.OPEN_READ) {
      return SocketState.CLOSED;
    }
    boolean ended = next == SocketState.OPEN || next == SocketState.CLOSED;
    if (!ended || !getErrorState().isIoAllowed()) {
      return next;
    }
    if (connection.sendBacklog()) {
      connection.updateLastRead(); // The wait for the next request begins now.
      return connection.hasFailed() ? SocketState.CLOSED : next;
    }
    connection.postponed = next;
    connection.registerWriteInterest();
    return SocketState.SUSPENDED; // Tomcat leaves the connection with this processor.
  }

  /**
   * At the end of a chunked body, Tomcat 11.0 calls this from within the read. It would hand the
   * connection to a second processor, which takes what follows the body for a request. The reader
   * sees the end for itself.
   */
  @Override
  protected void executeDispatches() {
    if (request.isRequestThread()) {
      clearDispatches();
    } else {
      super.executeDispatches();
    }
  }

  /** A task that ends its request needs no event for that, since one is being processed. */
  @Override
  protected void processSocketEvent(SocketEvent event, boolean dispatch) {
    if (event != SocketEvent.OPEN_READ || !Thread.currentThread().equals(resuming)) {
      super.processSocketEvent(event, dispatch);
    }
  }

  private void run(@Nullable Runnable task) {
    if (task != null) {
      resuming = Thread.currentThread();
      try {
        task.run();
      } finally {
        resuming = null;
      }
    }
  }

  private SocketState processRequests(SocketWrapperBase<?> socket, SocketEvent event)
      throws IOException {
    SocketState next = super.process(socket, event);
    if (next == SocketState.OPEN) {
      LimitingEndpoint.markIdle(socket); // The last bytes may have followed a refusal.
    } else if (next == SocketState.LONG && !isAsync()) {
      LimitingEndpoint.limiterOf(socket).orElseThrow(ClosedChannelException::new).holdRequest();
    }
    return next;
  }
}
