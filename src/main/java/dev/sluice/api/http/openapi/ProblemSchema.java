package dev.sluice.api.http.openapi;

import io.swagger.v3.oas.models.media.JsonSchema;
import io.swagger.v3.oas.models.media.Schema;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The schema of an error's body. It is open, as RFC 9457 has it: a refusal may add facts. */
final class ProblemSchema {
  static final String NAME = "Problem";

  private ProblemSchema() {}

  static Schema<?> create() {
    Schema<?> problem = typed("object", "Why a request failed, as RFC 9457 describes it.");
    problem
        .addProperty("status", typed("integer", "The HTTP status.").format("int32"))
        .addProperty("title", typed("string", "The name of the status."))
        .addProperty(
            "code",
            typed("string", "What to branch on, such as `topic-not-found`. More may be added."))
        .addProperty("detail", typed("string", "The cause and the remedy, for people."))
        .addProperty("retriable", typed("boolean", "Whether the same request may succeed later."))
        .addProperty(
            "field", typed("string", "The field at fault, such as `records[3].partition`."))
        .addProperty(
            "line",
            typed("integer", "The line of the body that is at fault, from 1.").format("int32"))
        .addProperty(
            "outcome", typed("string", "Of a write that failed: `not-written` or `unknown`."))
        .addProperty("offsets", partialOffsets())
        .addProperty(
            "reason",
            typed(
                "string",
                "With `consumer-evicted`: `session-timeout`, `poll-interval`, `idle`, `out-of-memory` or"
                    + " `replaced`. More may be added."))
        .addProperty(
            "logStartOffset", wholeNumber("With `offset-out-of-range`: the lowest offset."))
        .addProperty(
            "highWatermark", wholeNumber("With `offset-out-of-range`: the highest offset."))
        .addProperty("nextOffset", wholeNumber("With `corrupt-data`: where reading can go on."))
        .addProperty(
            "nextSequence",
            wholeNumber("With a refused sequence: the one that the producer writes next."));
    problem.setRequired(List.of("status", "title", "code", "detail", "retriable"));
    return problem;
  }

  private static Schema<?> partialOffsets() {
    Schema<?> offset = wholeNumber("Null unless the record is known to be written.");
    offset.setTypes(new LinkedHashSet<>(List.of("integer", "null")));
    Schema<?> entry = typed("object", "What became of one record.");
    entry
        .addProperty("partition", typed("integer", "Where it was sent.").format("int32"))
        .addProperty("offset", offset);
    return typed("array", "Of a produce that failed in part, on Kafka: an entry for each record.")
        .items(entry);
  }

  private static Schema<?> wholeNumber(String description) {
    return typed("integer", description).format("int64");
  }

  private static Schema<?> typed(String type, String description) {
    return new JsonSchema().types(Set.of(type)).description(description);
  }
}
