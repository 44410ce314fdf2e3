package dev.sluice.http.v2;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Limits;
import dev.sluice.http.async.Container;
import dev.sluice.http.forward.RemoteWatches;
import dev.sluice.http.socket.ResetWatch;
import dev.sluice.http.socket.ResetWatch.Verdict;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Each instance's last delivery, and the connection that it was written to. A client has no cursor
 * with which to say that it arrived, so its next request goes by what that connection shows. Until
 * then the delivery is tentative in the engine, so one that is forgotten here is only repeated.
 */
@Component
@WhenServed
final class SentDeliveries {
  private final Cache<String, Sent> byInstance;
  private final RemoteWatches remoteWatches;
  private final Executor requestThreads;
  private final boolean repeatAfterReset;

  /** Writes a response. */
  interface Writing {
    void run() throws IOException;
  }

  private record Sent(
      String cursor, ResetWatch watch, @Nullable Supplier<CompletableFuture<Verdict>> remote) {}

  SentDeliveries(
      Limits limits, RestV2Options options, RemoteWatches remoteWatches, Container container) {
    this.remoteWatches = remoteWatches;
    repeatAfterReset = options.repeatAfterReset();
    requestThreads = container::execute;
    byInstance =
        Caffeine.newBuilder()
            .maximumSize(Math.max(1, limits.consumers()))
            .executor(Runnable::run)
            .<String, Sent>removalListener(
                (id, sent, cause) -> requireNonNull(sent).watch().cancel())
            .build();
  }

  /** Writes a delivery, and watches its connection from the first byte on. */
  void send(
      Instance instance,
      Delivery delivery,
      HttpServletRequest request,
      HttpServletResponse response,
      Writing writing)
      throws IOException {
    boolean watched = repeatAfterReset && !delivery.slices().isEmpty();
    var remote =
        watched ? remoteWatches.watch(request, response, instance.id(), delivery.cursor()) : null;
    ResetWatch watch = ResetWatch.on(watched ? Container.connectionOf(request) : null);
    byInstance.put(instance.id(), new Sent(delivery.cursor(), watch, remote));
    try {
      writing.run();
      response.flushBuffer();
      watch.written(response);
    } finally {
      watch.stopWriting();
    }
  }

  /**
   * Tells the engine what became of the last delivery, and gives the instance as it is after that.
   */
  CompletableFuture<Instance> settle(Instance instance) {
    Sent sent = byInstance.getIfPresent(instance.id());
    if (sent == null) {
      return completedFuture(instance);
    }
    Consumers consumers = instance.consumers();
    return verdictOn(sent)
        .thenCompose(
            verdict ->
                switch (verdict) {
                  case UNFINISHED -> completedFuture(instance);
                  case SENT ->
                      consumers
                          .markSent(instance.id(), sent.cursor())
                          .thenApply(marked -> instance);
                  case LOST ->
                      consumers
                          .takeBack(instance.id(), sent.cursor())
                          .thenRun(() -> byInstance.asMap().remove(instance.id(), sent))
                          .thenCompose(taken -> consumers.describe(instance.id()))
                          .thenApply(view -> new Instance(consumers, view));
                });
  }

  void forget(Instance instance) {
    byInstance.invalidate(instance.id());
  }

  /** A delivery that another replica passed on has two connections, and either can lose it. */
  private CompletableFuture<Verdict> verdictOn(Sent sent) {
    var remote = sent.remote();
    return sent.watch()
        .check(requestThreads)
        .thenCompose(
            here -> here == Verdict.SENT && remote != null ? remote.get() : completedFuture(here));
  }
}
