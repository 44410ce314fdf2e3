package dev.sluice.api.http.v1.records;

import static dev.sluice.engine.ErrorCode.DISK_FULL;
import static dev.sluice.engine.ErrorCode.DUPLICATE_SEQUENCE;
import static dev.sluice.engine.ErrorCode.LIMIT_EXCEEDED;
import static dev.sluice.engine.ErrorCode.NOT_ENOUGH_REPLICAS;
import static dev.sluice.engine.ErrorCode.OUT_OF_ORDER_SEQUENCE;
import static dev.sluice.engine.ErrorCode.OVERLOADED;
import static dev.sluice.engine.ErrorCode.PARTITION_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.PRODUCER_FENCED;
import static dev.sluice.engine.ErrorCode.PRODUCER_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.RECORD_TOO_LARGE;
import static dev.sluice.engine.ErrorCode.SEQUENCE_REUSED;
import static dev.sluice.engine.ErrorCode.TOPIC_NOT_FOUND;
import static dev.sluice.security.Right.PRODUCE;
import static io.swagger.v3.oas.annotations.enums.ParameterIn.QUERY;
import static java.util.Objects.requireNonNull;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.api.http.async.AsyncResponder;
import dev.sluice.api.http.async.ResponseRenderer;
import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.body.RequestBodyReader;
import dev.sluice.api.http.json.JsonReader;
import dev.sluice.api.http.openapi.BodyExample;
import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Names;
import dev.sluice.engine.Producers.Acks;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.ingest.ProduceBatchBuilder;
import dev.sluice.ingest.RecordIngest;
import dev.sluice.ingest.SequencedIngest;
import dev.sluice.ingest.TransactionRequest;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.ExampleObject;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The two produce routes. A body holds its memory until the engine has taken its records. */
@RestController
@Tag(name = "Produce")
final class ProduceController {
  private static final String ACKS =
      "When to answer. `all` or `-1`: once the records are durable. `1`: once they would survive"
          + " the end of the server's process. `0`: once they are validated and queued. With a `sequence` it is always `all`.";

  private static final ResponseRenderer<WriteReceipt> ACCEPTED =
      (queued, response) -> response.setStatus(HttpServletResponse.SC_ACCEPTED);

  private final RequestBodyReader bodies;
  private final RecordIngest ingest;
  private final SequencedIngest sequenced;
  private final AsyncResponder responder;
  private final Limits limits;

  ProduceController(
      RequestBodyReader bodies,
      RecordIngest ingest,
      SequencedIngest sequenced,
      AsyncResponder responder,
      Limits limits) {
    this.bodies = bodies;
    this.ingest = ingest;
    this.sequenced = sequenced;
    this.responder = responder;
    this.limits = limits;
  }

  @Operation(
      operationId = "produce",
      summary = "Write records",
      description =
          "The whole request is validated first, so after a 4xx nothing was written. A record goes"
              + " to its own `partition`, else to where Kafka's producer puts its key, else to the"
              + " partitions in turn. Records that were read can be sent on as they are.")
  @Parameter(
      in = QUERY,
      name = "acks",
      description = ACKS,
      schema =
          @Schema(
              type = "string",
              allowableValues = {"all", "-1", "1", "0"},
              defaultValue = "all"))
  @Parameter(in = QUERY, name = "producer", schema = @Schema(type = "string"))
  @Parameter(in = QUERY, name = "epoch", schema = @Schema(type = "integer"))
  @Parameter(in = QUERY, name = "sequence", schema = @Schema(type = "integer"))
  @RequestBody(
      required = true,
      content =
          @Content(
              mediaType = APPLICATION_JSON_VALUE,
              schema = @Schema(implementation = ProduceSchemas.ProduceRequest.class)))
  @BodyExample(
      name = "records",
      summary = "One record placed by its key, and one by hand",
      json = ProduceSchemas.REQUEST_EXAMPLE)
  @ApiResponse(
      responseCode = "200",
      description = "The records are written.",
      content = @Content(schema = @Schema(implementation = ProduceSchemas.ProduceResult.class)))
  @ApiResponse(
      responseCode = "202",
      description = "With `acks=0`: the records are queued.",
      content = @Content)
  @Refuses({
    TOPIC_NOT_FOUND,
    PARTITION_NOT_FOUND,
    PRODUCER_NOT_FOUND,
    PRODUCER_FENCED,
    OUT_OF_ORDER_SEQUENCE,
    DUPLICATE_SEQUENCE,
    SEQUENCE_REUSED,
    RECORD_TOO_LARGE,
    LIMIT_EXCEEDED,
    OVERLOADED,
    NOT_ENOUGH_REPLICAS,
    DISK_FULL
  })
  @PostMapping(path = "/v1/topics/{topic}/records", produces = APPLICATION_JSON_VALUE)
  @Needs(value = PRODUCE, on = "topic")
  void produce(@PathVariable String topic, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Names.check("topic", topic);
    Acks acks = acksOf(request);
    BufferedBody body = bodies.readJson(request);
    Consumer<ProduceBatchBuilder> reader =
        draft -> {
          var json = new JsonReader(body.bytes(), body.start(), body.end(), limits.jsonDepth());
          new ProduceRequestParser(json, draft, limits).read();
        };
    write(topic, body, reader, acks, request, response);
  }

  @Operation(
      // Not produceRaw: TypeScript generators give that name to a variant of produce.
      operationId = "produceBytes",
      summary = "Write a body as it is, or line by line",
      description =
          "The body, of any media type, is stored untouched as one value. With `split=lines` each"
              + " line that is not blank is a value, so one request loads a JSON Lines or log file.")
  @Parameter(
      in = QUERY,
      name = "key",
      description = "The key of every record, as text.",
      schema = @Schema(type = "string"))
  @Parameter(
      in = QUERY,
      name = "partition",
      description = "The partition of every record.",
      schema = @Schema(type = "integer", format = "int32", minimum = "0"))
  @Parameter(
      in = QUERY,
      name = "split",
      description =
          "Makes each line a value. Lines end in LF or CRLF. They must be text, which is stored as UTF-8. A byte order mark or a `charset` in `Content-Type` names another encoding.",
      schema = @Schema(type = "string", allowableValues = "lines"))
  @Parameter(
      in = QUERY,
      name = "keyPointer",
      description =
          "With `split=lines`: a JSON Pointer, such as `/id`, to the string or number in each line that is its key.",
      schema = @Schema(type = "string"))
  @Parameter(
      in = QUERY,
      name = "acks",
      description = ACKS,
      schema =
          @Schema(
              type = "string",
              allowableValues = {"all", "-1", "1", "0"},
              defaultValue = "all"))
  @Parameter(in = QUERY, name = "producer", schema = @Schema(type = "string"))
  @Parameter(in = QUERY, name = "epoch", schema = @Schema(type = "integer"))
  @Parameter(in = QUERY, name = "sequence", schema = @Schema(type = "integer"))
  @RequestBody(
      required = true,
      content = {
        @Content(
            mediaType = "text/plain",
            schema = @Schema(type = "string"),
            examples = @ExampleObject(ProduceSchemas.RAW_EXAMPLE)),
        @Content(
            mediaType = "application/octet-stream",
            schema = @Schema(type = "string", format = "binary"),
            examples = @ExampleObject(ProduceSchemas.RAW_EXAMPLE))
      })
  @ApiResponse(
      responseCode = "200",
      description = "The records are written.",
      content = @Content(schema = @Schema(implementation = ProduceSchemas.ProduceResult.class)))
  @ApiResponse(
      responseCode = "202",
      description = "With `acks=0`: the records are queued.",
      content = @Content)
  @Refuses({
    TOPIC_NOT_FOUND,
    PARTITION_NOT_FOUND,
    PRODUCER_NOT_FOUND,
    PRODUCER_FENCED,
    OUT_OF_ORDER_SEQUENCE,
    DUPLICATE_SEQUENCE,
    SEQUENCE_REUSED,
    RECORD_TOO_LARGE,
    LIMIT_EXCEEDED,
    OVERLOADED,
    NOT_ENOUGH_REPLICAS,
    DISK_FULL
  })
  @PostMapping(path = "/v1/topics/{topic}/raw", produces = APPLICATION_JSON_VALUE)
  @Needs(value = PRODUCE, on = "topic")
  void produceBytes(
      @PathVariable String topic, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Names.check("topic", topic);
    Acks acks = acksOf(request);
    RawProduceQuery query = RawProduceQuery.of(request);
    BufferedBody body =
        query.splitsLines() ? bodies.readLines(request, query.keyBytes()) : bodies.readRaw(request);
    Consumer<ProduceBatchBuilder> reader =
        draft ->
            new RawBodyParser(query, draft, limits).read(body.bytes(), body.start(), body.end());
    write(topic, body, reader, acks, request, response);
  }

  private void write(
      String topic,
      BufferedBody body,
      Consumer<ProduceBatchBuilder> reader,
      Acks acks,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException {
    Caller caller = Caller.of(request);
    boolean queuedOnly = acks == Acks.NONE && request.getParameter("sequence") == null;
    CompletableFuture<WriteReceipt> receipt =
        body.closeAfter(
            () -> {
              SequenceQuery numbering = SequenceQuery.ifGiven(request);
              if (numbering != null) {
                return sequenced.write(
                    numbering, TransactionRequest.ofProduce(topic, body.length(), reader), caller);
              }
              return ingest
                  .prepare(topic, body.length(), reader, caller)
                  .thenCompose(write -> ingest.produce(write, acks))
                  .thenApply(written -> new WriteReceipt(List.of(written), List.of(), false));
            });
    responder.send(
        request,
        response,
        receipt,
        queuedOnly ? ACCEPTED : ProduceResponseWriter.PRODUCED,
        body.unleasedBytes());
  }

  private static Acks acksOf(HttpServletRequest request) {
    String acks = request.getQueryString() == null ? null : request.getParameter("acks");
    return switch (acks == null ? "all" : acks.toLowerCase(Locale.ROOT)) {
      case "all", "-1" -> Acks.ALL;
      case "1" -> Acks.LEADER;
      case "0" -> Acks.NONE;
      default ->
          throw FieldChecks.mustBe(
              "acks", "one of all, -1, 1, 0", Names.quote(requireNonNull(acks)));
    };
  }
}
