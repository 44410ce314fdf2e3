package dev.sluice.http.body;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.http.async.OpenRequests;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Supplier;
import org.springframework.http.HttpHeaders;

/**
 * A body that is still arriving. Its array grows only as bytes come, and no thread waits for them.
 * Tomcat may be read only from its own callbacks, so after a wait for memory the handler runs
 * again, and a new upload goes on with what this one has.
 */
final class Upload extends BodyWait {
  private static final int GROWTH = 4;
  private static final int SLOW_GROWTH = 2;

  private final BodyReader reader;
  private final int longest;
  private final Supplier<SluiceException> tooLarge;
  private byte[] bytes;
  private int size;
  private boolean growing;
  private boolean slow;

  /** {@code longest} is the declared length, or else the limit. */
  Upload(
      OpenRequests requests,
      HttpServletRequest request,
      MemoryBudget.Lease lease,
      int longest,
      Supplier<SluiceException> tooLarge) {
    super(requests, request, lease, 0);

    this.longest = longest;
    this.tooLarge = tooLarge;
    Upload earlier = before(request) instanceof Upload upload ? upload : null;
    reader = earlier == null ? new BodyReader(request) : earlier.reader;
    bytes = earlier == null ? new byte[0] : earlier.giveUpBytes();
    size = earlier == null ? 0 : earlier.size;
    slow = earlier != null && earlier.slow;
  }

  static SluiceException brokeOff() {
    return ErrorCode.INVALID_REQUEST.because(
        "The body broke off, stalled or came too slowly. Check its Content-Length or its chunks,"
            + " and send it again. The limits are under sluice.connections.");
  }

  @Override
  protected void start() {
    take(
        reader
            .getByteBuffer()); // What an earlier upload left there, which the next read overwrites.
    reader.listen(this::read, () -> cutOff(brokeOff()));
    read();
  }

  /** An upload that lasts may stay only on the terms of any other long wait. */
  @Override
  protected void check() {
    if (!slow) {
      slow = true;
      lease.setSlow(true);
      if (!requests.hasRoomToWait(request())) {
        cutOff(
            ErrorCode.OVERLOADED.because(
                "The heap has no room for another slow upload. Try again shortly, or send faster."));
      }
    }
  }

  private synchronized void read() {
    try {
      while (isOpen() && !growing) {
        ByteBuffer piece = reader.next();
        if (!piece.hasRemaining()) {
          finishIfEnded();
          return;
        }
        take(piece);
      }
    } catch (IOException e) {
      cutOff(brokeOff());
    }
  }

  private void take(ByteBuffer piece) {
    if (piece.remaining() > longest - size) {
      refuse(tooLarge.get());
      return;
    }
    int needed = size + piece.remaining();
    if (needed > bytes.length) {
      int capacity = capacityFor(needed);
      long cost = (long) bytes.length + capacity;
      if (capacity > Bodies.SMALL_BYTES && !lease.tryGrowTo(cost)) {
        growing = true;
        resumeHandlerWith(cost);
        return;
      }
      bytes = Arrays.copyOf(bytes, capacity);
    }
    piece.get(bytes, size, piece.remaining());
    size = needed;
  }

  /**
   * The steps end exactly at the longest. A slow upload holds its array long, so takes small ones.
   */
  private int capacityFor(int needed) {
    int growth = slow ? SLOW_GROWTH : GROWTH;
    int capacity = longest;
    while (capacity / growth >= Math.max(needed, Bodies.SMALL_BYTES / growth)) {
      capacity /= growth;
    }
    return capacity;
  }

  private synchronized byte[] giveUpBytes() {
    byte[] held = bytes;
    bytes = new byte[0];
    return held;
  }

  private void finishIfEnded() {
    if (reader.hasEnded()) {
      lease.setSlow(false);
      new WireBody(giveUpBytes(), size).attachTo(request());
      resumeHandler();
    }
  }

  /** Answers without reading the rest, so the connection cannot be used again. */
  private synchronized void cutOff(SluiceException refusal) {
    if (isOpen()) {
      response().setHeader(HttpHeaders.CONNECTION, "close");
      fail(requests.isShuttingDown() ? Refusals.shuttingDown() : refusal);
    }
  }
}
