package dev.sluice.api.http.openapi.generator;

import static dev.sluice.engine.ErrorCode.CONSUMER_EVICTED;
import static dev.sluice.engine.ErrorCode.CONSUMER_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.DUPLICATE_SEQUENCE;
import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;
import static dev.sluice.engine.ErrorCode.OUT_OF_ORDER_SEQUENCE;
import static dev.sluice.engine.ErrorCode.PARTITION_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.PRODUCER_FENCED;
import static dev.sluice.engine.ErrorCode.PRODUCER_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.REQUEST_TOO_LARGE;
import static dev.sluice.engine.ErrorCode.SEQUENCE_REUSED;
import static dev.sluice.engine.ErrorCode.TOPIC_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.UNSUPPORTED_MEDIA_TYPE;

import dev.sluice.api.http.errors.ErrorStatuses;
import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.engine.ErrorCode;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.headers.Header;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.parameters.Parameter;
import io.swagger.v3.oas.models.responses.ApiResponse;
import java.util.List;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.springdoc.core.customizers.OperationCustomizer;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpHeaders;
import org.springframework.web.method.HandlerMethod;

/** Documents an operation's errors, from its {@link Refuses} and from what it takes. */
@Order(2) // After OpenApiConfiguration, which completes the parameters and the body.
final class OpenApiErrorDocumenter implements OperationCustomizer {
  @Override
  public Operation customize(Operation operation, HandlerMethod handler) {
    var codes = new TreeSet<>(List.of(INVALID_REQUEST));
    if (operation.getRequestBody() != null) {
      codes.addAll(List.of(REQUEST_TOO_LARGE, UNSUPPORTED_MEDIA_TYPE));
    }
    if (operation.getParameters() != null) {
      operation.getParameters().forEach(parameter -> codes.addAll(impliedBy(parameter)));
    }
    Refuses refuses = handler.getMethodAnnotation(Refuses.class);
    if (refuses != null) {
      codes.addAll(List.of(refuses.value()));
    }
    codes.stream()
        .collect(Collectors.groupingBy(ErrorStatuses::of, TreeMap::new, Collectors.toList()))
        .forEach(
            (status, sharing) ->
                operation.getResponses().addApiResponse(status.toString(), response(sharing)));
    operation
        .getResponses()
        .addApiResponse(
            "default",
            problem(
                "Any other error, such as `unauthenticated`, `forbidden`, `quota-exceeded` or `internal`."));
    return operation;
  }

  private static List<ErrorCode> impliedBy(Parameter parameter) {
    return switch (parameter.getIn() + " " + parameter.getName()) {
      case "path topic" -> List.of(TOPIC_NOT_FOUND);
      case "path partition" -> List.of(PARTITION_NOT_FOUND);
      case "path id" -> List.of(CONSUMER_NOT_FOUND, CONSUMER_EVICTED);
      case "path producer", "query producer" -> List.of(PRODUCER_NOT_FOUND);
      case "query epoch" -> List.of(PRODUCER_FENCED);
      case "query sequence" -> List.of(OUT_OF_ORDER_SEQUENCE, DUPLICATE_SEQUENCE, SEQUENCE_REUSED);
      default -> List.of();
    };
  }

  private static ApiResponse response(List<ErrorCode> codes) {
    ApiResponse response =
        problem(
            codes.stream().map(code -> "`" + code.code() + "`").collect(Collectors.joining(", ")));
    if (codes.get(0).retriable()) {
      response.addHeaderObject(
          HttpHeaders.RETRY_AFTER,
          new Header().description("Seconds to wait first.").schema(new IntegerSchema()));
    }
    return response;
  }

  private static ApiResponse problem(String description) {
    var body = new MediaType().schema(new Schema<>().$ref("Problem"));
    return new ApiResponse()
        .description(description)
        .content(new Content().addMediaType("application/problem+json", body));
  }
}
