package dev.sluice.api.http.restproxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.body.RequestBodyReader;
import dev.sluice.api.http.request.JsonBodyBinder;
import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Names;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.stereotype.Component;

/** Reads path variables, and the bodies that carry no records. A GET may have one too. */
@Component
@ConditionalOnRestProxy
final class RestProxyRequests {
  private final RequestBodyReader bodies;
  private final Limits limits;

  RestProxyRequests(RequestBodyReader bodies, Limits limits) {
    this.bodies = bodies;
    this.limits = limits;
  }

  BufferedBody receive(HttpServletRequest request) {
    return bodies.readJsonOfAnyType(request);
  }

  <T> T read(HttpServletRequest request, Class<T> type, int codeOfBadField) {
    try (BufferedBody body = receive(request)) {
      return parse(request, body, type, codeOfBadField);
    }
  }

  /** An empty body counts as {@code {}}, whatever the {@code Content-Type}. */
  <T> T parse(HttpServletRequest request, BufferedBody body, Class<T> type, int codeOfBadField) {
    if (body.length() > 0) {
      KafkaMediaTypes.requireKnownBody(request);
    }
    String text = new String(body.bytes(), body.start(), body.length(), UTF_8);
    return RestProxyErrors.checked(
        codeOfBadField, () -> JsonBodyBinder.readLeniently(text, type, limits));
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
