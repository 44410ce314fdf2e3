package dev.sluice.http.produce;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Fingerprint;
import dev.sluice.engine.Producers.Attempt;
import dev.sluice.http.request.Numbers;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/** A request's {@code ?producer=&epoch=&sequence=}. */
record Numbering(String producer, long epoch, long sequence) {
  /** Null if the query has none of the three. */
  static @Nullable Numbering ifGiven(HttpServletRequest request) {
    boolean given =
        request.getQueryString() != null
            && (request.getParameter("producer") != null
                || request.getParameter("epoch") != null
                || request.getParameter("sequence") != null);
    return given ? of(request) : null;
  }

  static Numbering of(HttpServletRequest request) {
    return new Numbering(
        required(request, "producer"), number(request, "epoch"), number(request, "sequence"));
  }

  Attempt attempt(Fingerprint fingerprint) {
    return new Attempt(producer, epoch, sequence, fingerprint);
  }

  private static long number(HttpServletRequest request, String name) {
    return Numbers.parseLong(name, required(request, name), 0, Long.MAX_VALUE);
  }

  private static String required(HttpServletRequest request, String name) {
    String value = request.getParameter(name);
    if (value == null || value.isEmpty()) {
      throw ErrorCode.INVALID_REQUEST
          .because(
              "The query has no %s. Send producer, epoch and sequence together, as POST /v1/producers gives them."
                  .formatted(name))
          .at(name);
    }
    return value;
  }
}
