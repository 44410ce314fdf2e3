package dev.sluice.api.http.tomcat;

import jakarta.servlet.ReadListener;
import jakarta.servlet.http.HttpServletRequest;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.coyote.ActionCode;
import org.apache.coyote.Request;
import org.apache.tomcat.util.net.ApplicationBufferHandler;
import org.springframework.http.HttpHeaders;

/**
 * Reads a request's body piece by piece, and never blocks. It reads below the servlet's input
 * stream, which closes along with the response.
 */
public final class NonBlockingBodyInput implements ApplicationBufferHandler {
  private final Request coyote;
  private ByteBuffer piece = ByteBuffer.allocate(0);

  public NonBlockingBodyInput(HttpServletRequest request) {
    coyote = TomcatAccess.coyoteRequestOf(request);
  }

  public static boolean isDeclared(HttpServletRequest request) {
    return request.getContentLengthLong() > 0
        || request.getHeader(HttpHeaders.TRANSFER_ENCODING) != null
        || (request.getContentLengthLong() < 0 && request.getProtocol().startsWith("HTTP/2"));
  }

  /** Whether all that is left of the body is in Tomcat's buffer already. */
  boolean hasArrived() {
    long left = coyote.getContentLengthLong() - coyote.getBytesRead();
    return left == 0 || (left > 0 && available() >= left);
  }

  /** For an async request. The callbacks come on request threads. */
  public void listen(Runnable onProgress, Runnable onFailure) {
    coyote.setReadListener(
        new ReadListener() {
          @Override
          public void onDataAvailable() {
            onProgress.run();
          }

          @Override
          public void onAllDataRead() {
            onProgress.run();
          }

          @Override
          public void onError(Throwable failure) {
            onFailure.run();
          }
        });
  }

  /**
   * The bytes that have come and have not been taken, in Tomcat's own buffer. If there are none,
   * the body has ended or has more to come, of which a listener is told.
   */
  public ByteBuffer next() throws IOException {
    while (!piece.hasRemaining() && !hasEnded() && isReady()) {
      if (coyote.doRead(this) < 0 && !hasEnded()) {
        throw new EOFException("The body ended early");
      }
    }
    return piece;
  }

  /** Without a listener, a chunked body could block on the framing of its next chunk. */
  private boolean isReady() {
    if (coyote.getReadListener() != null) {
      return coyote.isReady();
    }
    return coyote.getContentLengthLong() > 0 && available() > 0;
  }

  private int available() {
    coyote.action(ActionCode.AVAILABLE, true);
    return coyote.getAvailable();
  }

  public boolean hasEnded() {
    return coyote.isFinished();
  }

  @Override
  public void setByteBuffer(ByteBuffer next) {
    piece = next;
  }

  @Override
  public ByteBuffer getByteBuffer() {
    return piece;
  }

  @Override
  public void expand(int size) {}
}
