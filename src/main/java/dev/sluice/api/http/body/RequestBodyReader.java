package dev.sluice.api.http.body;

import dev.sluice.api.http.async.AsyncRequests;
import dev.sluice.api.http.async.HandlerSuspendedException;
import dev.sluice.api.http.tomcat.NonBlockingBodyInput;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Limits;
import dev.sluice.engine.SluiceException;
import dev.sluice.ingest.ProduceOptions;
import dev.sluice.memory.MemoryPool;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Reads request bodies whole, decompressed and decoded, within the size limit and within the memory
 * that the pool has for bodies. When that is in use a request waits, for a bounded time, and is
 * then refused.
 *
 * <p>No thread waits. If the body or its memory is not there yet, the handler is {@link
 * HandlerSuspendedException} and runs again later, so it must read the body before it has any
 * effect.
 */
@Component
public final class RequestBodyReader {
  /** Bodies up to this size never wait for memory. They are charged along with their request. */
  static final int SMALL_BYTES = 8 * 1024;

  private static final int GROWTH = 4;

  /** The body, a decoded key or value, the encoded records, and the engine's copy of them. */
  static final int COPIES = 4;

  /** What a record costs beyond its bytes: partition, timestamp, offset and bookkeeping. */
  private static final int BYTES_PER_RECORD = 48;

  private static final int MAX_WAITERS = 1024;
  private static final String USE_BASE64 = "Send other bytes in a record as base64.";

  private final Limits limits;
  private final BodyMemory memory;
  private final AsyncRequests requests;

  public RequestBodyReader(
      Limits limits, ProduceOptions options, MemoryPool pool, AsyncRequests requests) {
    this.requests = requests;
    this.limits = limits;
    this.memory = new BodyMemory(pool, MAX_WAITERS, options.maxBlock());
  }

  /** The body of a JSON route, as valid UTF-8 with no byte order mark. It may be empty. */
  public BufferedBody readJson(HttpServletRequest request) {
    return read(request, 0, ContentHeaders.jsonCharset(request), USE_BASE64);
  }

  /** As {@link #readJson}, for a caller that checks the media type itself. */
  public BufferedBody readJsonOfAnyType(HttpServletRequest request) {
    return read(request, 0, ContentHeaders.charset(request), USE_BASE64);
  }

  /** A body of any media type, untouched. */
  public BufferedBody readRaw(HttpServletRequest request) {
    return read(request, 0, null, "");
  }

  /**
   * A body of any media type but multipart, as UTF-8 text with no byte order mark.
   *
   * @param addedPerLine bytes that the caller will copy to every line, which count as body
   */
  public BufferedBody readLines(HttpServletRequest request, int addedPerLine) {
    Charset charset = ContentHeaders.linesCharset(request);
    String advice = "To store other bytes as they are, leave out split=lines.";
    return read(request, addedPerLine, charset, advice);
  }

  /**
   * Receives, decompresses and decodes a body.
   *
   * @param charset null for a body that need not be text
   * @param advice how the route takes bytes that are not text
   */
  private BufferedBody read(
      HttpServletRequest request, int addedPerLine, @Nullable Charset charset, String advice) {
    boolean gzip = ContentHeaders.isGzip(request);
    long declared = request.getContentLengthLong();
    // Compression makes random bytes a little longer.
    int wireLimit = limits.requestSize() + (gzip ? limits.requestSize() / 1024 + 1024 : 0);
    if (declared > wireLimit) {
      throw tooLarge();
    }
    int longest = declared < 0 ? wireLimit : (int) declared;
    long mostServed = gzip ? limits.requestSize() : longest + (longest + 1L) / 2 * addedPerLine;
    BodyMemory.Lease lease = BodyMemoryWait.takeLease(request);
    if (lease == null) {
      lease = memory.open(costOf(Math.min(mostServed, limits.requestSize())));
    }
    try {
      BufferedBody body = receive(request, longest, lease);
      if (gzip && body.length() > 0) {
        // Not while it arrives, or a client could hold much memory by sending little and then
        // stalling.
        body = inflate(request, body, lease);
      }
      if (charset != null) {
        EncodedText text = EncodedText.of(body, charset);
        body = text.isUtf8() ? text.body() : convert(request, text, lease);
        text.check(body, advice);
      }
      long served = body.length() + (addedPerLine == 0 ? 0 : addedPerLine * countLines(body));
      if (served > limits.requestSize()) {
        throw ErrorCode.REQUEST_TOO_LARGE.because(
            "With the key copied to every line, the request is larger than %s bytes. Split it."
                .formatted(limits.requestSize()));
      }
      if (served > SMALL_BYTES) {
        lease.setMostNeeded(costOf(served));
        grow(request, lease, costOf(served));
      }
      return body;
    } catch (HandlerSuspendedException waiting) {
      throw waiting; // The async request has taken the lease over.
    } catch (RuntimeException | Error e) {
      lease.close();
      throw e;
    }
  }

  private BufferedBody receive(HttpServletRequest request, int longest, BodyMemory.Lease lease) {
    ReceivedBody wire = ReceivedBody.of(request);
    if (wire == null) {
      wire =
          NonBlockingBodyInput.isDeclared(request)
              ? receiveOrSuspend(request, longest, lease)
              : ReceivedBody.EMPTY;
      wire.attachTo(request);
    }
    return new BufferedBody(wire.bytes(), 0, wire.length(), lease);
  }

  private ReceivedBody receiveOrSuspend(
      HttpServletRequest request, int longest, BodyMemory.Lease lease) {
    PartialBody body = PartialBody.of(request, longest);
    PartialBody.ReadOutcome state;
    try {
      state = body.read(lease);
    } catch (IOException e) {
      throw BodyUploadWait.brokeOff();
    }
    switch (state) {
      case WHOLE -> {
        if (lease.isSlow()) {
          lease.setSlow(false);
        }
        return body.toWireBody();
      }
      case TOO_LARGE -> throw tooLarge();
      case AWAITS_CLIENT -> new BodyUploadWait(requests, request, lease, body).open();
      case AWAITS_MEMORY -> new BodyMemoryWait(requests, request, lease, body.wantedBytes()).open();
    }
    body.keepWith(request);
    throw new HandlerSuspendedException();
  }

  private void grow(HttpServletRequest request, BodyMemory.Lease lease, long bytes) {
    if (!lease.tryGrowTo(bytes)) {
      new BodyMemoryWait(requests, request, lease, bytes).open();
      throw new HandlerSuspendedException();
    }
  }

  private BufferedBody inflate(
      HttpServletRequest request, BufferedBody packed, BodyMemory.Lease lease) {
    var source = new ByteArrayInputStream(packed.bytes(), packed.start(), packed.length());
    try (var in = new GZIPInputStream(source, SMALL_BYTES)) {
      return drain(request, in, lease, packed.bytes().length);
    } catch (IOException e) {
      throw ErrorCode.INVALID_REQUEST.because(
          "The body is not whole, valid gzip. Compress it, or drop Content-Encoding: gzip.");
    }
  }

  private BufferedBody convert(
      HttpServletRequest request, EncodedText text, BodyMemory.Lease lease) {
    lease.setMostNeeded(costOf(limits.requestSize()));
    try (InputStream in = text.convertToUtf8()) {
      return drain(request, in, lease, text.body().bytes().length);
    } catch (IOException e) {
      throw new UncheckedIOException("Converting in memory failed", e);
    }
  }

  /** Reads to the end, into an array that grows only as bytes arrive. */
  private BufferedBody drain(
      HttpServletRequest request, InputStream in, BodyMemory.Lease lease, long alreadyHeld)
      throws IOException {
    int longest = limits.requestSize();
    byte[] bytes = new byte[Math.min(longest, SMALL_BYTES)];
    int size = in.readNBytes(bytes, 0, bytes.length);
    while (size == bytes.length) {
      int next = in.read();
      if (next < 0) {
        break;
      }
      if (size == longest) {
        throw tooLarge();
      }
      int capacity = (int) Math.min(longest, (long) size * GROWTH);
      grow(request, lease, alreadyHeld + size + capacity);
      bytes = Arrays.copyOf(bytes, capacity);
      bytes[size++] = (byte) next;
      size += in.readNBytes(bytes, size, capacity - size);
    }
    return new BufferedBody(bytes, 0, size, lease);
  }

  /** The memory that serving a body takes. The shortest record is a character and a line break. */
  private long costOf(long length) {
    return COPIES * length + BYTES_PER_RECORD * Math.min(length / 2, limits.records());
  }

  private static long countLines(BufferedBody body) {
    long lines = 0;
    for (int at = body.start(); at < body.end(); at++) {
      if (body.bytes()[at] != '\n' && (at == body.start() || body.bytes()[at - 1] == '\n')) {
        lines++;
      }
    }
    return lines;
  }

  private SluiceException tooLarge() {
    return ErrorCode.REQUEST_TOO_LARGE.because(
        ("The body is larger than %s bytes, counted after decompression and conversion to"
                + " UTF-8. Split it into several requests, or raise sluice.limits.request-size.")
            .formatted(limits.requestSize()));
  }
}
