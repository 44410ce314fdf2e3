package dev.sluice.api.http.restproxy;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.api.http.async.ResponseRenderer;
import dev.sluice.api.http.forward.RequestForwarder;
import dev.sluice.api.http.tomcat.ConnectionResetWatch;
import dev.sluice.api.http.tomcat.ConnectionResetWatch.DeliveryStatus;
import dev.sluice.api.http.tomcat.TomcatAccess;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.Limits;
import dev.sluice.engine.RecordSlice;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Each instance's last delivery, and the connection that it was written to. A client has no cursor
 * with which to say that it arrived, so its next request checks whether that connection sent it all
 * and was not reset. Until then the delivery is tentative in the engine, so one that is forgotten
 * here is only repeated.
 */
@Component
@ConditionalOnRestProxy
final class LastDeliveryVerifier {
  private final Cache<String, SentDelivery> byInstance;
  private final RequestForwarder forwarder;
  private final Executor requestThreads;
  private final boolean repeatAfterReset;

  private record SentDelivery(
      String cursor,
      ConnectionResetWatch watch,
      @Nullable Supplier<CompletableFuture<DeliveryStatus>> remote) {}

  LastDeliveryVerifier(
      Limits limits, RestProxyOptions options, RequestForwarder forwarder, TomcatAccess container) {
    this.forwarder = forwarder;
    repeatAfterReset = options.repeatAfterReset();
    requestThreads = container::execute;
    byInstance =
        Caffeine.newBuilder()
            .maximumSize(Math.max(1, limits.consumers()))
            .executor(Runnable::run)
            .<String, SentDelivery>removalListener(
                (id, sent, cause) -> requireNonNull(sent).watch().cancel())
            .build();
  }

  /** Writes a delivery, and watches its connection from the first byte on. */
  void send(
      ConsumerInstance instance,
      Delivery delivery,
      HttpServletRequest request,
      HttpServletResponse response,
      ResponseRenderer<List<RecordSlice>> renderer)
      throws IOException {
    boolean watched = repeatAfterReset && !delivery.slices().isEmpty();
    var remote =
        watched
            ? forwarder.watchAtSender(request, response, instance.id(), delivery.cursor())
            : null;
    ConnectionResetWatch watch =
        ConnectionResetWatch.on(watched ? TomcatAccess.connectionOf(request) : null);
    byInstance.put(instance.id(), new SentDelivery(delivery.cursor(), watch, remote));
    try {
      renderer.render(delivery.slices(), response);
      response.flushBuffer();
      watch.written(response);
    } finally {
      watch.stopWriting();
    }
  }

  /**
   * Tells the engine whether the last delivery was sent or lost, and returns the instance after
   * that.
   */
  CompletableFuture<ConsumerInstance> settle(ConsumerInstance instance) {
    SentDelivery sent = byInstance.getIfPresent(instance.id());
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
                          .redeliver(instance.id(), sent.cursor())
                          .thenRun(() -> byInstance.asMap().remove(instance.id(), sent))
                          .thenCompose(taken -> consumers.describe(instance.id()))
                          .thenApply(view -> new ConsumerInstance(consumers, view));
                });
  }

  /** Deletes an instance, and stops watching its last delivery. */
  CompletableFuture<Void> leave(ConsumerInstance instance) {
    return instance
        .consumers()
        .leave(instance.id(), instance.view().cursor())
        .thenRun(() -> byInstance.invalidate(instance.id()));
  }

  /** A delivery that another replica forwarded has two connections, and either can lose it. */
  private CompletableFuture<DeliveryStatus> verdictOn(SentDelivery sent) {
    var remote = sent.remote();
    return sent.watch()
        .check(requestThreads)
        .thenCompose(
            here ->
                here == DeliveryStatus.SENT && remote != null
                    ? remote.get()
                    : completedFuture(here));
  }
}
