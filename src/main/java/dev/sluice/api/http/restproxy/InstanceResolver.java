package dev.sluice.api.http.restproxy;

import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.tomcat.TomcatAccess;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.concurrent.Futures;
import dev.sluice.security.Caller;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerMapping;

/**
 * Finds the instance that a request's path names. First it tells the engine whether the last
 * delivery was sent or lost.
 */
@Component
@ConditionalOnRestProxy
final class InstanceResolver {
  private final Consumers consumers;
  private final RestProxyRequests requests;
  private final DeliveryTracker deliveries;
  private final Executor requestThreads;

  InstanceResolver(
      Consumers consumers,
      RestProxyRequests requests,
      DeliveryTracker deliveries,
      TomcatAccess container) {
    this.deliveries = deliveries;
    this.requestThreads = container::execute;
    this.consumers = consumers;
    this.requests = requests;
  }

  CompletableFuture<ConsumerInstance> find(HttpServletRequest request) {
    var path = (Map<?, ?>) request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    Consumers granted = Caller.of(request).restrict(consumers);
    return granted
        .findByName(
            (String) Objects.requireNonNull(path.get("group")),
            (String) Objects.requireNonNull(path.get("name")))
        .thenCompose(view -> deliveries.settle(new ConsumerInstance(granted, view)))
        .thenApply(
            instance -> {
              RestProxyErrors.useDialect(instance.dialect(), request);
              return instance;
            });
  }

  /**
   * Acts on the instance and the request's body. The body is received first, so that it can be
   * forwarded to the instance's owner. It is parsed last, so that a refusal is in the instance's
   * dialect.
   */
  <B, T> CompletableFuture<T> withBody(
      HttpServletRequest request,
      Class<B> type,
      BiFunction<ConsumerInstance, B, CompletableFuture<T>> action) {
    BufferedBody body = requests.receive(request);
    Function<ConsumerInstance, Map.Entry<ConsumerInstance, B>> parse =
        instance ->
            Map.entry(instance, requests.parse(request, body, type, RestProxyErrors.UNPROCESSABLE));
    return body.closeAfter(() -> Futures.resumeOn(requestThreads, find(request)).thenApply(parse))
        .thenCompose(parsed -> action.apply(parsed.getKey(), parsed.getValue()));
  }

  CompletableFuture<Void> delete(ConsumerInstance instance) {
    return instance
        .consumers()
        .leave(instance.id(), instance.view().cursor())
        .thenRun(() -> deliveries.forget(instance));
  }
}
