package dev.sluice.api.http.tomcat;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.tomcat.util.net.SecureNioChannel;
import org.apache.tomcat.util.net.SocketEvent;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * Finds out whether a client closed its connection without reading a response. A socket that is
 * closed with bytes unread resets its connection, and so does one that gets bytes after it was
 * closed. The reset comes after the server's last write, so a connection that ends is kept open for
 * a while to receive it.
 */
public final class ConnectionResetWatch {
  /** What the connection shows of a response. */
  public enum DeliveryStatus {
    /** It was sent whole, and there has been no reset. */
    SENT,
    /** A part of it still waits for the client to read. */
    UNFINISHED,
    /** The client cannot have read all of it. */
    LOST
  }

  /** How much of a closing client's last bytes is read in search of their end. */
  private static final int LAST_BYTES = 1024;

  private final @Nullable ClientConnection watched;
  private final CompletableFuture<Void> written = new CompletableFuture<>();

  /** Complete once nothing more can be learned. */
  private final CompletableFuture<DeliveryStatus> settled = new CompletableFuture<>();

  private volatile boolean endsWithConnection;
  private boolean lingering; // Guarded by this, like the next.
  private boolean outputShut;

  private ConnectionResetWatch(@Nullable ClientConnection watched) {
    this.watched = watched;
  }

  /**
   * Watches the response that is about to be written. Without a connection, it counts as sent once
   * it is written.
   */
  public static ConnectionResetWatch on(@Nullable ClientConnection connection) {
    var watch = new ConnectionResetWatch(connection);
    if (connection != null) {
      connection.setWatch(watch);
    }
    return watch;
  }

  /** Notes that the server has written and flushed all of the response. */
  public void written(HttpServletResponse response) {
    endsWithConnection =
        !response.containsHeader(HttpHeaders.CONTENT_LENGTH)
            && !response.containsHeader(HttpHeaders.TRANSFER_ENCODING);
    if (watched == null) {
      settled.complete(DeliveryStatus.SENT);
    }
    written.complete(null);
  }

  /** Notes that the server writes no more. The response is lost unless it was {@link #written}. */
  public void stopWriting() {
    if (!written.isDone()) {
      settled.complete(DeliveryStatus.LOST);
      written.complete(null);
    }
  }

  /** Looks at the connection as it is now, on a thread that holds no other connection's lock. */
  public CompletableFuture<DeliveryStatus> check(Executor requestThreads) {
    return settled.isDone() ? settled : written.thenApplyAsync(done -> look(), requestThreads);
  }

  /** Ends the watch, and the connection if only the watch kept it open. */
  public void cancel() {
    settled.complete(DeliveryStatus.UNFINISHED);
  }

  /** A client sends its next request once it has read the response to the last. */
  void onNextRequest() {
    settled.complete(DeliveryStatus.SENT);
  }

  /** Tomcat is done with the connection. Returns whether the watch will close it later. */
  @SuppressWarnings("FutureReturnValueIgnored") // The stages only end the wait.
  synchronized boolean keepOpen() {
    if (settled.isDone()) {
      return false;
    }
    if (lingering || !connection().isServerRunning()) {
      settled.complete(lookAtEnd());
      return false;
    }
    try {
      if (!written.isDone() || connection().hasFailed() || connection().hasBacklog()) {
        throw new SocketException("The response was cut short");
      }
      if (!hasClientClosed()) {
        shutOutput();
      }
    } catch (IOException reset) {
      settled.complete(DeliveryStatus.LOST);
      return false;
    }
    lingering = true;
    settled.whenComplete((verdict, failure) -> connection().closeNow());
    settled
        .copy()
        .orTimeout(connection().getWriteTimeout(), MILLISECONDS)
        .whenComplete((verdict, late) -> giveUp());
    return true;
  }

  private void giveUp() {
    if (!settled.isDone()) {
      settled.complete(lookAtEnd());
    }
  }

  private DeliveryStatus look() {
    if (watched == null) {
      return settled.join(); // It is completed before "written" is.
    }
    connection().getLock().lock();
    try {
      synchronized (this) {
        if (settled.isDone()) {
          return settled.join();
        }
        return lingering ? lookAtEnd() : lookAtOpenConnection();
      }
    } finally {
      connection().getLock().unlock();
    }
  }

  /** Reads into Tomcat's buffer, since what has come may be the next request. */
  private DeliveryStatus lookAtOpenConnection() {
    if (connection().hasBacklog()) {
      return DeliveryStatus.UNFINISHED;
    }
    try {
      if (connection().isReadyForRead()) {
        connection().processSocket(SocketEvent.OPEN_READ, /* dispatch= */ true);
      }
      return connection().hasFailed() ? DeliveryStatus.LOST : DeliveryStatus.SENT;
    } catch (IOException ended) {
      return lookAtEnd();
    }
  }

  /** For a connection that carries no more requests. */
  private synchronized DeliveryStatus lookAtEnd() {
    try {
      if (hasClientClosed() && !settled.isDone()) {
        if (!outputShut) {
          // After the client's end of input, a read no longer shows a reset, and a write does.
          socket().write(ByteBuffer.wrap(new byte[] {'\n'}));
        }
        settled.complete(DeliveryStatus.SENT);
      }
    } catch (IOException reset) {
      settled.complete(DeliveryStatus.LOST);
    }
    return settled.getNow(DeliveryStatus.SENT);
  }

  /** Throws if the connection has been reset. */
  private boolean hasClientClosed() throws IOException {
    ByteBuffer bin = ByteBuffer.allocate(LAST_BYTES);
    int bytes;
    do {
      bytes = socket().read(bin);
    } while (bytes > 0);
    return bytes < 0;
  }

  /**
   * Sends TLS's close_notify only to a client that must read it: left unread, it causes a reset.
   */
  private void shutOutput() throws IOException {
    if (endsWithConnection && connection().getSocket() instanceof SecureNioChannel tls) {
      tls.close();
    }
    socket().shutdownOutput();
    outputShut = true;
  }

  private ClientConnection connection() {
    return requireNonNull(watched);
  }

  private SocketChannel socket() throws IOException {
    SocketChannel socket = connection().getSocket().getIOChannel();
    if (socket == null) {
      throw new ClosedChannelException();
    }
    return socket;
  }
}
