package dev.sluice.api.http.forward;

import io.micrometer.tracing.Span;
import io.micrometer.tracing.handler.TracingObservationHandler.TracingContext;
import io.micrometer.tracing.propagation.Propagator;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.ServerHttpObservationFilter;

/**
 * Carries a request's trace to its owner. Where this replica traces, its span becomes the parent of
 * the owner's. Otherwise the caller's headers pass unchanged.
 */
@Component
record TraceHeaders(Optional<Propagator> propagator) {
  private static final List<String> NAMES = List.of("traceparent", "tracestate");

  /** Gives {@code header} each name and value to send. */
  void copy(HttpServletRequest request, BiConsumer<String, String> header) {
    Optional<Span> span =
        ServerHttpObservationFilter.findObservationContext(request)
            .map(observed -> observed.<TracingContext>get(TracingContext.class))
            .map(TracingContext::getSpan);
    if (span.isPresent() && propagator.isPresent()) {
      propagator
          .get()
          .inject(
              span.get().context(), header, (unused, name, value) -> header.accept(name, value));
    } else {
      for (String name : NAMES) {
        Collections.list(request.getHeaders(name)).forEach(value -> header.accept(name, value));
      }
    }
  }
}
