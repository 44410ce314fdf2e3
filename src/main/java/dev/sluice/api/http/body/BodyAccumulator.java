package dev.sluice.api.http.body;

import dev.sluice.api.http.tomcat.NonBlockingBodyInput;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * What has arrived of a body, in an array that grows only as bytes come. It stays with its request
 * from one run of the handler to the next, and one thread uses it at a time.
 */
final class BodyAccumulator {
  private static final String ATTRIBUTE = BodyAccumulator.class.getName();
  private static final int GROWTH = 4;

  /** A slow body holds its array for long, so it takes smaller steps. */
  private static final int SLOW_GROWTH = 2;

  final NonBlockingBodyInput reader;

  private final int longest;
  private byte[] bytes = new byte[0];
  private int size;
  private long wantedBytes;

  /** Why reading has stopped. */
  enum ReadOutcome {
    WHOLE,
    TOO_LARGE,
    AWAITS_CLIENT,
    /** For {@link #wantedBytes}. */
    AWAITS_MEMORY
  }

  private BodyAccumulator(HttpServletRequest request, int longest) {
    this.reader = new NonBlockingBodyInput(request);
    this.longest = longest;
  }

  /** {@code longest} is the declared length, or else the limit. */
  static BodyAccumulator of(HttpServletRequest request, int longest) {
    return request.getAttribute(ATTRIBUTE) instanceof BodyAccumulator earlier
        ? earlier
        : new BodyAccumulator(request, longest);
  }

  void keepWith(HttpServletRequest request) {
    request.setAttribute(ATTRIBUTE, this);
  }

  /** Takes all that can be had without waiting. */
  ReadOutcome read(BodyMemoryAllocator.Lease lease) throws IOException {
    for (ByteBuffer piece = reader.next(); piece.hasRemaining(); piece = reader.next()) {
      if (piece.remaining() > longest - size) {
        return ReadOutcome.TOO_LARGE;
      }
      int needed = size + piece.remaining();
      if (needed > bytes.length) {
        int capacity = capacityFor(needed, lease.isSlow() ? SLOW_GROWTH : GROWTH);
        wantedBytes = (long) bytes.length + capacity;
        if (capacity > RequestBodyReader.SMALL_BYTES && !lease.tryGrowTo(wantedBytes)) {
          return ReadOutcome.AWAITS_MEMORY;
        }
        bytes = Arrays.copyOf(bytes, capacity);
      }
      piece.get(bytes, size, piece.remaining());
      size = needed;
    }
    return reader.hasEnded() ? ReadOutcome.WHOLE : ReadOutcome.AWAITS_CLIENT;
  }

  long wantedBytes() {
    return wantedBytes;
  }

  ReceivedBody whole() {
    return new ReceivedBody(bytes, size);
  }

  /** The steps end exactly at the longest, so that a body of a declared length wastes nothing. */
  private int capacityFor(int needed, int growth) {
    int capacity = longest;
    while (capacity / growth >= Math.max(needed, RequestBodyReader.SMALL_BYTES / growth)) {
      capacity /= growth;
    }
    return capacity;
  }
}
