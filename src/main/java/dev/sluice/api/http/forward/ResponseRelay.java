package dev.sluice.api.http.forward;

import static java.util.concurrent.CompletableFuture.completedFuture;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.Consumer;

/** Copies a peer's response to the client. It asks for the next piece once the last is written. */
final class ResponseRelay implements Flow.Subscriber<List<ByteBuffer>> {
  /** How long a peer may fall silent in the middle of a response. */
  private static final Duration MAX_SILENCE = Duration.ofSeconds(3);

  private static final int CHUNK_BYTES = 64 * 1024;

  /** These describe the peer's connection, or are set by this replica for itself. */
  private static final Set<String> OWN_HEADERS =
      Set.of(
          "connection",
          "keep-alive",
          "transfer-encoding",
          "date",
          "vary",
          PeerProbeServlet.WATCH_HEADER.toLowerCase(Locale.ROOT));

  private final HttpResponse<?> answer;
  private final Consumer<Piece> receiver;
  private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();

  /**
   * Completes once the latest piece is written. The end of the body comes without demand, so it
   * must wait for this.
   */
  private volatile CompletableFuture<Void> written = completedFuture(null);

  private volatile long askedAtNanos = System.nanoTime();
  private boolean begun;

  /** Some bytes of the response, or its end. */
  record Piece(List<ByteBuffer> bytes, boolean last, boolean broken) {}

  /**
   * The receiver gets one piece at a time, must not block, and has it {@linkplain #write written}.
   */
  ResponseRelay(HttpResponse<Flow.Publisher<List<ByteBuffer>>> answer, Consumer<Piece> receiver) {
    this.answer = answer;
    this.receiver = receiver;
    answer.body().subscribe(this);
  }

  static void discard(HttpResponse<Flow.Publisher<List<ByteBuffer>>> answer) {
    new ResponseRelay(answer, piece -> {}).cancel();
  }

  /** Throws if the client has left. */
  void write(Piece piece, HttpServletResponse response) throws IOException {
    if (!begun) {
      begun = true;
      copyHead(response);
    }
    for (ByteBuffer buffer : piece.bytes()) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.get(bytes);
      response.getOutputStream().write(bytes);
    }
    if (piece.last()) {
      response.flushBuffer();
    } else {
      askedAtNanos = System.nanoTime();
      written.complete(null);
      subscription.join().request(1);
    }
  }

  void checkForSilence() {
    if (written.isDone() && System.nanoTime() - askedAtNanos > MAX_SILENCE.toNanos()) {
      endWith(/* broken= */ true);
    }
  }

  void cancel() {
    var unused = subscription.thenAccept(Flow.Subscription::cancel);
  }

  @Override
  public void onSubscribe(Flow.Subscription given) {
    subscription.complete(given);
    given.request(1);
  }

  @Override
  public void onNext(List<ByteBuffer> bytes) {
    written = new CompletableFuture<>();
    receiver.accept(new Piece(bytes, /* last= */ false, /* broken= */ false));
  }

  @Override
  public void onError(Throwable failure) {
    endWith(/* broken= */ true);
  }

  @Override
  public void onComplete() {
    endWith(/* broken= */ false);
  }

  private void endWith(boolean broken) {
    var unused = written.thenRun(() -> receiver.accept(new Piece(List.of(), true, broken)));
  }

  private void copyHead(HttpServletResponse response) {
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
}
