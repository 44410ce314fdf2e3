package dev.sluice.http.v2;

import dev.sluice.engine.Consumers;
import dev.sluice.engine.Futures;
import dev.sluice.http.async.Container;
import dev.sluice.http.body.Body;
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
@WhenServed
final class Instances {
  private final Consumers consumers;
  private final Requests requests;
  private final SentDeliveries deliveries;
  private final Executor requestThreads;

  Instances(
      Consumers consumers, Requests requests, SentDeliveries deliveries, Container container) {
    this.deliveries = deliveries;
    this.requestThreads = container::execute;
    this.consumers = consumers;
    this.requests = requests;
  }

  /** An instance, and the body that was sent to it. */
  record Call<T>(Instance instance, T body) {}

  CompletableFuture<Instance> find(HttpServletRequest request) {
    var path = (Map<?, ?>) request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    Consumers granted = Caller.of(request).restrict(consumers);
    return granted
        .findInstance(
            (String) Objects.requireNonNull(path.get("group")),
            (String) Objects.requireNonNull(path.get("name")))
        .thenCompose(view -> deliveries.settle(new Instance(granted, view)))
        .thenApply(
            instance -> {
              V2Errors.speak(instance.options().dialect(), request);
              return instance;
            });
  }

  /**
   * The body is received first, so that it can be passed on to the instance's owner. It is judged
   * last, so that a refusal is in the instance's dialect.
   */
  <T> CompletableFuture<Call<T>> find(HttpServletRequest request, Class<T> type) {
    Body body = requests.receive(request);
    return body.closeAfter(
        () ->
            Futures.resumeOn(requestThreads, find(request))
                .thenApply(
                    instance ->
                        new Call<>(
                            instance, requests.parse(request, body, type, Codes.UNPROCESSABLE))));
  }

  CompletableFuture<Void> delete(Instance instance) {
    return instance
        .consumers()
        .leave(instance.id(), instance.view().cursor())
        .thenRun(() -> deliveries.forget(instance));
  }
}
