package dev.sluice.api.http.v1.records;

import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.ingest.RequestSequence;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/** Reads a request's {@code ?producer=&epoch=&sequence=}. */
final class SequenceQuery {
  private SequenceQuery() {}

  /** Null if the query has none of the three. */
  static @Nullable RequestSequence ifGiven(HttpServletRequest request) {
    boolean given =
        request.getQueryString() != null
            && (request.getParameter("producer") != null
                || request.getParameter("epoch") != null
                || request.getParameter("sequence") != null);
    return given ? of(request) : null;
  }

  static RequestSequence of(HttpServletRequest request) {
    return new RequestSequence(
        required(request, "producer"), number(request, "epoch"), number(request, "sequence"));
  }

  private static long number(HttpServletRequest request, String name) {
    return WholeNumbers.parseLong(name, required(request, name), 0, Long.MAX_VALUE);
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
