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
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerMapping;

/**
 * Finds the instance that a request's path names. The engine learns first what became of its last
 * delivery.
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

  /** An instance, and the body that was sent to it. */
  record InstanceCall<T>(ConsumerInstance instance, T body) {}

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
   * The body is received first, so that it can be passed on to the instance's owner. It is judged
   * last, so that a refusal is in the instance's dialect.
   */
  <T> CompletableFuture<InstanceCall<T>> find(HttpServletRequest request, Class<T> type) {
    BufferedBody body = requests.receive(request);
    return body.closeAfter(
        () ->
            Futures.resumeOn(requestThreads, find(request))
                .thenApply(
                    instance ->
                        new InstanceCall<>(
                            instance,
                            requests.parse(request, body, type, RestProxyCodes.UNPROCESSABLE))));
  }

  CompletableFuture<Void> delete(ConsumerInstance instance) {
    return instance
        .consumers()
        .leave(instance.id(), instance.view().cursor())
        .thenRun(() -> deliveries.forget(instance));
  }
}
