package dev.sluice.http.forward;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Copies a peer's answer to the client, holding one piece of it at a time. */
final class Relay implements Flow.Subscriber<List<ByteBuffer>> {
  /** How long a peer may fall silent in the middle of an answer. */
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private static final int CHUNK_BYTES = 64 * 1024;

  /** These describe the peer's connection, or are set by this replica for itself. */
  private static final Set<String> OWN_HEADERS =
      Set.of("connection", "keep-alive", "transfer-encoding", "date", "vary");

  /** A piece, and perhaps the end behind it: no other is asked for until one is taken. */
  private final BlockingQueue<Piece> pieces = new LinkedBlockingQueue<>();

  private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();

  private record Piece(List<ByteBuffer> bytes, boolean last, boolean broken) {}

  private Relay(HttpResponse<Flow.Publisher<List<ByteBuffer>>> answer) {
    answer.body().subscribe(this);
  }

  /**
   * Blocks until all is copied, and returns false if the peer broke off.
   *
   * @throws IOException if the client has left
   */
  static boolean copy(
      HttpResponse<Flow.Publisher<List<ByteBuffer>>> answer, HttpServletResponse response)
      throws IOException {
    var relay = new Relay(answer);
    boolean whole = false;
    try {
      Piece first = relay.next();
      if (!first.broken()) {
        copyHead(answer, response);
        whole = relay.copyBody(first, response.getOutputStream());
      }
      return whole;
    } finally {
      if (!whole) {
        relay.cancel();
      }
    }
  }

  static void discard(HttpResponse<Flow.Publisher<List<ByteBuffer>>> answer) {
    new Relay(answer).cancel();
  }

  @Override
  public void onSubscribe(Flow.Subscription given) {
    subscription.complete(given);
  }

  @Override
  public void onNext(List<ByteBuffer> bytes) {
    pieces.add(new Piece(bytes, false, false));
  }

  @Override
  public void onError(Throwable failure) {
    pieces.add(new Piece(List.of(), true, true));
  }

  @Override
  public void onComplete() {
    pieces.add(new Piece(List.of(), true, false));
  }

  private static void copyHead(HttpResponse<?> answer, HttpServletResponse response) {
    response.setStatus(answer.statusCode());
    if (answer.headers().firstValueAsLong("Content-Length").orElse(Long.MAX_VALUE)
        > response.getBufferSize()) {
      response.setBufferSize(CHUNK_BYTES);
    }
    answer
        .headers()
        .map()
        .forEach(
            (name, values) -> {
              if (!OWN_HEADERS.contains(name.toLowerCase(Locale.ROOT))) {
                response.setHeader(name, values.get(0));
                values.stream().skip(1).forEach(value -> response.addHeader(name, value));
              }
            });
  }

  private boolean copyBody(Piece first, OutputStream out) throws IOException {
    Piece piece = first;
    for (; !piece.last(); piece = next()) {
      for (ByteBuffer buffer : piece.bytes()) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        out.write(bytes);
      }
    }
    return !piece.broken();
  }

  private Piece next() {
    var unused = subscription.thenAccept(given -> given.request(1));
    Piece piece = null;
    try {
      piece = pieces.poll(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return piece == null ? new Piece(List.of(), true, true) : piece;
  }

  private void cancel() {
    var unused = subscription.thenAccept(Flow.Subscription::cancel);
  }
}
