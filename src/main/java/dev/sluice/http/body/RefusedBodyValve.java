package dev.sluice.http.body;

import jakarta.servlet.ServletException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.apache.tomcat.util.net.ApplicationBufferHandler;

/**
 * Sends a refusal, and then reads and drops what is left of its request's body.
 *
 * <p>Many clients read no answer until they have sent everything. Tomcat closes the connection at
 * once after a 400, 413 or 503, which would show them a broken pipe in place of the refusal.
 */
final class RefusedBodyValve extends ValveBase {
  private final long maxDroppedBytes;

  RefusedBodyValve(long maxDroppedBytes) {
    super(/* asyncSupported= */ true);
    this.maxDroppedBytes = maxDroppedBytes;
  }

  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    getNext().invoke(request, response);
    // A response that is marked as an error is still to be written, or its connection has failed.
    if (!request.isAsync()
        && response.getStatus() >= Response.SC_BAD_REQUEST
        && !response.isError()
        && !request.isFinished()
        && request.getContentLengthLong() <= maxDroppedBytes) {
      try {
        response.flushBuffer();
        drop(request);
      } catch (IOException e) {
        // The client has seen the refusal and left, or has stalled. Tomcat closes the connection.
      }
    }
  }

  /** Reads below the servlet's input stream, which was closed along with the response. */
  private void drop(Request request) throws IOException {
    var bin = new Bin();
    long dropped = 0;
    for (int read = 0; read >= 0 && dropped <= maxDroppedBytes; dropped += read) {
      read = request.getCoyoteRequest().doRead(bin);
    }
  }

  /** Is shown each piece of a body, in Tomcat's own buffer, and leaves it there. */
  private static final class Bin implements ApplicationBufferHandler {
    private ByteBuffer piece = ByteBuffer.allocate(0);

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
}
