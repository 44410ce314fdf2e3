package dev.sluice.api.http.tomcat;

import dev.sluice.memory.ConnectionFootprint;
import dev.sluice.memory.MemoryLease;
import dev.sluice.memory.MemoryPool;
import dev.sluice.memory.MemoryPurpose;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.coyote.Request;
import org.apache.tomcat.util.net.AbstractEndpoint.Handler.SocketState;
import org.apache.tomcat.util.net.NioChannel;
import org.apache.tomcat.util.net.NioEndpoint;
import org.apache.tomcat.util.net.SocketBufferHandler;
import org.apache.tomcat.util.net.SocketEvent;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/1.1 connection on which no thread ever waits. What Tomcat would write in a blocking way
 * goes to a backlog if the socket is full, and a blocking read that finds nothing fails.
 *
 * <p>The monitor guards the backlog and the failure.
 */
public final class ClientConnection extends NioEndpoint.NioSocketWrapper {
  /** Tomcat keeps the first nine notes of a request for itself. */
  static final int NOTE = 16;

  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  /** The bytes of a response that the socket has not taken yet. */
  private final Queue<ByteBuffer> backlog = new ArrayDeque<>(0);

  /** For the backlog, and for the request's buffers, which Tomcat keeps until all is sent. */
  private final MemoryLease lease;

  private @Nullable IOException failure;
  private volatile @Nullable ConnectionResetWatch watch;

  /** What Tomcat does next, once the backlog is sent. Guarded by its lock of the connection. */
  @Nullable SocketState postponed;

  /** What {@link #resume} has left for the next thread that processes the connection. */
  final AtomicReference<@Nullable Runnable> task = new AtomicReference<>();

  ClientConnection(NioChannel channel, NioEndpoint endpoint, MemoryPool pool) {
    super(channel, endpoint);
    lease = pool.lease(MemoryPurpose.RESPONSES);
  }

  /** Null on a server with HTTP/2, whose connections are Tomcat's own. */
  public static @Nullable ClientConnection of(Request request) {
    return (ClientConnection) request.getNote(NOTE);
  }

  /** Whether a part of a response still waits for the client to read. */
  public synchronized boolean hasBacklog() {
    return failure == null && (!backlog.isEmpty() || getSocket().getOutboundRemaining() > 0);
  }

  /**
   * For a request whose body has been read. What this finds of a next request stays in the socket's
   * buffer, and finding nothing is no stall.
   */
  public boolean hasClientClosed() {
    LimitingEndpoint.limiterOf(this).ifPresent(ConnectionLimiter::endClientsTurn);
    try {
      isReadyForRead();
      return false;
    } catch (IOException closedOrReset) {
      return true;
    }
  }

  /**
   * Has a request thread run a task that ends the async request, and then go on with the
   * connection. Ending it from any other thread would cost a second hand-over to a request thread.
   */
  public void resume(Runnable ending) {
    task.set(ending);
    processSocket(SocketEvent.OPEN_READ, /* dispatch= */ true);
  }

  void setWatch(ConnectionResetWatch next) {
    watch = next;
  }

  @Override
  public int read(boolean block, ByteBuffer into) throws IOException {
    int bytes = super.read(/* block= */ false, into);
    if (bytes == 0 && block) {
      throw new IOException("The rest of the request has not arrived");
    }
    ConnectionResetWatch current = watch;
    if (bytes > 0 && current != null) {
      current.onNextRequest();
    }
    return bytes;
  }

  @Override
  public boolean hasDataToWrite() {
    return super.hasDataToWrite() || hasBacklog();
  }

  @Override
  public void close() {
    ConnectionResetWatch current = watch;
    if (current == null || !current.keepOpen()) {
      closeNow();
    }
  }

  /** Sends a large piece in one call with what is buffered before it, and does not copy it. */
  @Override
  protected synchronized void writeBlocking(ByteBuffer from) throws IOException {
    if (from.remaining() <= GrowingSocketBuffers.NARROW_BYTES || getEndpoint().isSSLEnabled()) {
      super.writeBlocking(from);
      return;
    }
    SocketBufferHandler buffers = getSocketBufferHandler();
    buffers.configureWriteBufferForRead();
    ByteBuffer[] pieces = {buffers.getWriteBuffer(), from};
    try {
      if (sendBacklog() && failure == null && getSocket().write(pieces) > 0) {
        updateLastWrite();
      }
    } catch (IOException e) {
      fail(e);
      throw e;
    }
    for (ByteBuffer piece : pieces) {
      if (piece.hasRemaining()) {
        doWrite(/* block= */ true, piece);
      }
    }
  }

  @Override
  protected synchronized void doWrite(boolean block, ByteBuffer from) throws IOException {
    boolean sent = sendBacklog();
    if (failure != null) {
      throw new IOException(failure.getMessage(), failure);
    }
    try {
      if (sent) {
        super.doWrite(/* block= */ false, from);
      }
      if (block && from.hasRemaining()) {
        addToBacklog(from);
      }
    } catch (IOException e) {
      fail(e);
      throw e;
    }
  }

  /**
   * Tomcat does not expect a failure here once a request has completed, so the next write throws
   * it.
   */
  @Override
  protected synchronized boolean flushNonBlocking() throws IOException {
    return !sendBacklog() || (failure == null && super.flushNonBlocking());
  }

  /** Returns whether nothing is left to send, which is also so after a failure. */
  synchronized boolean sendBacklog() {
    if (!hasBacklog()) {
      return true;
    }
    try {
      for (ByteBuffer piece = backlog.peek(); piece != null; piece = backlog.peek()) {
        super.doWrite(/* block= */ false, piece);
        if (piece.hasRemaining()) {
          return false;
        }
        lease.giveBack(backlog.remove().capacity());
      }
      clearBacklog();
      if (hasBacklog()) {
        super.doWrite(/* block= */ false, NOTHING); // The rest of a TLS record.
      }
      return !hasBacklog();
    } catch (IOException e) {
      fail(e);
      return true;
    }
  }

  boolean isServerRunning() {
    return getEndpoint().isRunning();
  }

  synchronized boolean hasFailed() {
    return failure != null;
  }

  /** Closes the socket, even if a {@link ConnectionResetWatch} would keep it open. */
  void closeNow() {
    super.close();
    clearBacklog();
  }

  private synchronized void fail(IOException cause) {
    if (failure == null) {
      failure = cause;
    }
    clearBacklog();
  }

  private void addToBacklog(ByteBuffer bytes) throws IOException {
    long requestBytes = ConnectionFootprint.of(getEndpoint().isSSLEnabled()).requestBytes();
    if (!lease.tryTake(bytes.remaining() + (backlog.isEmpty() ? requestBytes : 0))) {
      throw new IOException("The heap has no room for another response that waits for its client");
    }
    backlog.add(ByteBuffer.allocate(bytes.remaining()).put(bytes).flip());
  }

  private synchronized void clearBacklog() {
    backlog.clear();
    lease.giveBackAll();
  }
}
