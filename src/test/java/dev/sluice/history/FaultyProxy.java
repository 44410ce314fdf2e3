package dev.sluice.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.sluice.history.RetryingClient.ApiCall;
import dev.sluice.testkit.client.TestResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A proxy on loopback that drops, delays and repeats requests and answers. Fates are dealt from a
 * deck that a seed shuffles, so even a short run meets all of them.
 */
final class FaultyProxy implements AutoCloseable {
  private enum Fate {
    UNHARMED,
    REQUEST_DROPPED,
    REQUEST_DELAYED,
    /** The client is cut off at once, so its retry overtakes the request. */
    REQUEST_OVERTAKEN,
    /** Two copies race. */
    REQUEST_REPEATED_AT_ONCE,
    /** A copy arrives when the client has moved on. */
    REQUEST_REPEATED_LATER,
    ANSWER_DROPPED,
    ANSWER_DELAYED,
    /** The client is cut off. Its retry reaches the server too, but gets the earlier answer. */
    ANSWER_REPLAYED;

    String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  private static final int DECK_SIZE = 50;
  private static final int LONGEST_DELAY_MS = 100;

  static {
    // Without it, each answer's body waits 40 ms for the acknowledgement of its headers.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final RetryingClient upstream;
  private final FaultCounts tally;
  private final Random random;
  private final List<Fate> deck = new ArrayList<>();
  private final Map<ApiCall, TestResponse> withheld = new ConcurrentHashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  FaultyProxy(RetryingClient upstream, long seed, FaultCounts tally) throws IOException {
    this.upstream = upstream;
    this.tally = tally;
    this.random = new Random(seed);
    Arrays.stream(Fate.values()).skip(1).forEach(fate -> tally.require(fate.label()));
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(threads);
    server.createContext("/", this::serve);
    server.start();
  }

  URI url() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  /** An exchange that is closed without an answer cuts the connection. */
  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      Optional<TestResponse> reply =
          relay(
              new ApiCall(exchange.getRequestMethod(), exchange.getRequestURI().toString(), body));
      if (reply.isPresent()) {
        byte[] answer = reply.get().text().getBytes(UTF_8);
        exchange.sendResponseHeaders(reply.get().status(), answer.length == 0 ? -1 : answer.length);
        exchange.getResponseBody().write(answer);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Optional<TestResponse> relay(ApiCall request) throws InterruptedException {
    TestResponse earlier = withheld.remove(request);
    if (earlier != null) {
      forward(request, Fate.ANSWER_REPLAYED);
      return Optional.of(earlier);
    }
    Fate fate = deal();
    return switch (fate) {
      case UNHARMED -> upstream.attempt(request);
      case REQUEST_DROPPED -> {
        tally.count(fate.label());
        yield Optional.empty();
      }
      case REQUEST_DELAYED -> {
        Thread.sleep(delayMs());
        yield forward(request, fate);
      }
      case REQUEST_OVERTAKEN -> {
        forwardAside(request, fate, delayMs());
        yield Optional.empty();
      }
      case REQUEST_REPEATED_AT_ONCE, REQUEST_REPEATED_LATER -> {
        forwardAside(request, fate, fate == Fate.REQUEST_REPEATED_LATER ? 5 * delayMs() : 0);
        yield upstream.attempt(request);
      }
      case ANSWER_DROPPED -> {
        forward(request, fate);
        yield Optional.empty();
      }
      case ANSWER_DELAYED -> {
        Optional<TestResponse> reply = forward(request, fate);
        Thread.sleep(delayMs());
        yield reply;
      }
      case ANSWER_REPLAYED -> {
        upstream.attempt(request).ifPresent(reply -> withheld.put(request, reply));
        yield Optional.empty();
      }
    };
  }

  /** Counts the fault only if a server was there to suffer it. */
  private Optional<TestResponse> forward(ApiCall request, Fate fate) throws InterruptedException {
    Optional<TestResponse> reply = upstream.attempt(request);
    if (reply.isPresent()) {
      tally.count(fate.label());
    }
    return reply;
  }

  private void forwardAside(ApiCall request, Fate fate, int afterMs) {
    threads.execute(
        () -> {
          try {
            Thread.sleep(afterMs);
            forward(request, fate);
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        });
  }

  private int delayMs() {
    return 1 + random.nextInt(LONGEST_DELAY_MS);
  }

  private synchronized Fate deal() {
    if (deck.isEmpty()) {
      deck.addAll(List.of(Fate.values()));
      deck.addAll(Collections.nCopies(DECK_SIZE - deck.size(), Fate.UNHARMED));
      Collections.shuffle(deck, random);
    }
    return deck.remove(deck.size() - 1);
  }
}
