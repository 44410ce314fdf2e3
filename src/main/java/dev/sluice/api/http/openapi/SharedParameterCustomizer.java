package dev.sluice.api.http.openapi;

import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.parameters.Parameter;
import java.math.BigDecimal;
import java.util.Set;
import org.springdoc.core.customizers.OperationCustomizer;
import org.springframework.stereotype.Component;
import org.springframework.web.method.HandlerMethod;

/**
 * Describes, once, the parameters that mean the same on every route. Handlers take numbers as text
 * in order to parse them strictly, so the types are set here too.
 */
@Component
final class SharedParameterCustomizer implements OperationCustomizer {
  @Override
  public Operation customize(Operation operation, HandlerMethod handler) {
    if (operation.getParameters() != null) {
      operation.getParameters().forEach(SharedParameterCustomizer::describe);
    }
    return operation;
  }

  private static void describe(Parameter parameter) {
    // A parameter may be absent, but a URL has no way to say null.
    Schema<?> schema = parameter.getSchema();
    Set<String> types = schema.getTypes();
    if (types != null && types.contains("null")) {
      types.remove("null");
    }
    switch (parameter.getIn() + " " + parameter.getName()) {
      case "path topic" -> parameter.description("The topic's name.").example("orders");
      case "path group" -> parameter.description("The group's name.").example("billing");
      case "path id" -> parameter.description("The `id` that creating the consumer returned.");
      case "path partition" ->
          parameter.description("The partition's number.").schema(atLeast(0)).example(0);
      case "query before" ->
          parameter
              .description("The first offset to keep, at most the high watermark.")
              .schema(atLeast(0).format("int64"))
              .example(0);
      case "query limit" ->
          parameter
              .description("The most entries to return. The default is 1000.")
              .schema(atLeast(1));
      case "query after" -> parameter.description("The `next` of the page before.");
      case "path producer" ->
          parameter.description("The producer's name, or else its id.").example("shipping");
      case "query producer" ->
          numbering(parameter, "The `producer` that opening one returned.", "shipping");
      case "query epoch" ->
          numbering(parameter, "The `epoch` that opening the producer returned.", 0)
              .schema(atLeast(0).format("int64"));
      case "query sequence" ->
          numbering(
                  parameter,
                  "The request's number: `nextSequence` at first, then one more for each request"
                      + " that is written. A retry keeps its number.",
                  0)
              .schema(atLeast(0).format("int64"));
      default -> {}
    }
  }

  /** Where the three are optional they have no example, or Swagger UI would always send them. */
  private static Parameter numbering(Parameter parameter, String description, Object example) {
    return Boolean.TRUE.equals(parameter.getRequired())
        ? parameter.description(description).example(example)
        : parameter.description(
            description + " With `producer`, `epoch` and `sequence`, a retry is written once.");
  }

  private static Schema<?> atLeast(int minimum) {
    return new IntegerSchema().minimum(BigDecimal.valueOf(minimum));
  }
}
