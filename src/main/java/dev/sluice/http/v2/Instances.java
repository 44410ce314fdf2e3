package dev.sluice.http.v2;

import dev.sluice.engine.Consumers;
import dev.sluice.http.body.Body;
import dev.sluice.security.Caller;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import java.util.Objects;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerMapping;

/** Finds the instance that a request's path names. It keeps nothing: the engine does. */
@Component
@WhenServed
final class Instances {
  private final Consumers consumers;
  private final Requests requests;

  Instances(Consumers consumers, Requests requests) {
    this.consumers = consumers;
    this.requests = requests;
  }

  /** An instance, and the body that was sent to it. */
  record Call<T>(Instance instance, T body) {}

  Instance find(HttpServletRequest request) {
    var path = (Map<?, ?>) request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    Consumers granted = Caller.of(request).restrict(consumers);
    var instance =
        new Instance(
            granted,
            granted.findInstance(
                (String) Objects.requireNonNull(path.get("group")),
                (String) Objects.requireNonNull(path.get("name"))));
    V2Errors.speak(instance.options().dialect(), request);
    return instance;
  }

  /**
   * The body is received first, so that it can be passed on to the instance's owner. It is judged
   * last, so that a refusal is in the instance's dialect.
   */
  <T> Call<T> find(HttpServletRequest request, Class<T> type) {
    try (Body body = requests.receive(request)) {
      return new Call<>(find(request), requests.parse(request, body, type, Codes.UNPROCESSABLE));
    }
  }
}
