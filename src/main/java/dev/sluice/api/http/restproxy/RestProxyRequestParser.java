package dev.sluice.api.http.restproxy;

import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.body.RequestBodyReader;
import dev.sluice.api.http.request.JsonBodyBinder;
import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.api.http.tomcat.TomcatAccess;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Names;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.concurrent.Futures;
import dev.sluice.security.Caller;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerMapping;

/**
 * Reads what a request names: its topic, its partition, its instance, and a body that carries no
 * records. A GET may have a body too.
 */
@Component
@ConditionalOnRestProxy
final class RestProxyRequestParser {
  private final RequestBodyReader bodies;
  private final Consumers consumers;
  private final LastDeliveryVerifier deliveries;
  private final Executor requestThreads;
  private final Limits limits;

  RestProxyRequestParser(
      RequestBodyReader bodies,
      Consumers consumers,
      LastDeliveryVerifier deliveries,
      TomcatAccess container,
      Limits limits) {
    this.bodies = bodies;
    this.consumers = consumers;
    this.deliveries = deliveries;
    this.requestThreads = container::execute;
    this.limits = limits;
  }

  /** A body that lists partitions. */
  record PartitionList(@Nullable List<TopicPartition> partitions) {
    /** Each once, in the order of the body. */
    List<TopicPartition> required() {
      if (partitions == null) {
        throw RestProxyErrors.unprocessable("partitions is required. Add it to the JSON body.");
      }
      return partitions.stream()
          .distinct()
          .map(each -> checked(each.topic(), each.partition()))
          .toList();
    }

    static TopicPartition checked(String topic, int partition) {
      return RestProxyErrors.checked(
          () ->
              new TopicPartition(
                  Names.check("topic", topic),
                  (int) WholeNumbers.check("partition", partition, 0, Integer.MAX_VALUE)));
    }
  }

  /** The instance in the path, once the engine knows whether its last delivery was sent or lost. */
  CompletableFuture<ConsumerInstance> instance(HttpServletRequest request) {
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
    BufferedBody body = bodies.readJsonOfAnyType(request);
    Function<ConsumerInstance, Map.Entry<ConsumerInstance, B>> parse =
        instance -> Map.entry(instance, parse(request, body, type, RestProxyErrors.UNPROCESSABLE));
    return body.closeAfter(
            () -> Futures.resumeOn(requestThreads, instance(request)).thenApply(parse))
        .thenCompose(parsed -> action.apply(parsed.getKey(), parsed.getValue()));
  }

  <T> T read(HttpServletRequest request, Class<T> type, int codeOfBadField) {
    try (BufferedBody body = bodies.readJsonOfAnyType(request)) {
      return parse(request, body, type, codeOfBadField);
    }
  }

  /** An empty body counts as {@code {}}, whatever the {@code Content-Type}. */
  private <T> T parse(
      HttpServletRequest request, BufferedBody body, Class<T> type, int codeOfBadField) {
    if (body.length() > 0) {
      KafkaMediaTypes.requireKnownBody(request);
    }
    return RestProxyErrors.checked(
        codeOfBadField, () -> JsonBodyBinder.readLeniently(body.text(), type, limits));
  }

  /** The topic in a path. No topic that can be reached has an illegal name. */
  static String topic(String name) {
    try {
      return Names.check("topic", name);
    } catch (SluiceException e) {
      throw ErrorCode.TOPIC_NOT_FOUND.because(e.detail());
    }
  }

  static TopicPartition partition(String topic, String number) {
    int partition =
        WholeNumbers.parseInt("partition", number, Integer.MIN_VALUE, Integer.MAX_VALUE);
    if (partition < 0) {
      throw ErrorCode.PARTITION_NOT_FOUND.because("Partitions count from 0.");
    }
    return new TopicPartition(topic(topic), partition);
  }
}
