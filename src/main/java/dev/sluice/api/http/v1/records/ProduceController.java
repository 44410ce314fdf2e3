package dev.sluice.api.http.v1.records;

import static dev.sluice.engine.ErrorCode.DISK_FULL;
import static dev.sluice.engine.ErrorCode.LIMIT_EXCEEDED;
import static dev.sluice.engine.ErrorCode.NOT_ENOUGH_REPLICAS;
import static dev.sluice.engine.ErrorCode.OVERLOADED;
import static dev.sluice.engine.ErrorCode.PARTITION_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.RECORD_TOO_LARGE;
import static dev.sluice.security.Right.PRODUCE;
import static java.util.Objects.requireNonNull;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.api.http.async.AsyncResponder;
import dev.sluice.api.http.async.ResponseRenderer;
import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.body.RequestBodyReader;
import dev.sluice.api.http.json.JsonReader;
import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.QueryParameters;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Names;
import dev.sluice.engine.Producers.Acks;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.ingest.ParsedTransaction;
import dev.sluice.ingest.ProduceBatchBuilder;
import dev.sluice.ingest.RecordIngest;
import dev.sluice.ingest.RequestSequence;
import dev.sluice.ingest.SequencedIngest;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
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

  /**
   * Write records. The whole request is validated first, so after a 4xx nothing was written. A
   * record goes to its own {@code partition}, else to where Kafka's producer puts its key, else to
   * the partitions in turn. Records that were read can be sent on as they are.
   */
  @PostMapping(path = "/v1/topics/{topic}/records", produces = APPLICATION_JSON_VALUE)
  @Needs(value = PRODUCE, on = "topic")
  @QueryParameters({"acks", "producer", "epoch", "sequence"})
  @Refuses({
    PARTITION_NOT_FOUND,
    RECORD_TOO_LARGE,
    LIMIT_EXCEEDED,
    OVERLOADED,
    NOT_ENOUGH_REPLICAS,
    DISK_FULL
  })
  void produce(@PathVariable String topic, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Names.check("topic", topic);
    Acks acks = acksOf(request);
    BufferedBody body = bodies.readJson(request);
    Consumer<ProduceBatchBuilder> reader =
        batch -> {
          var json = new JsonReader(body.bytes(), body.start(), body.end(), limits.jsonDepth());
          new ProduceRequestParser(json, batch, limits).read();
        };
    write(topic, body, reader, acks, request, response);
  }

  /**
   * Write a body as it is, or line by line. The body, of any media type, is stored untouched as one
   * value. With {@code split=lines} each line that is not blank is a value, so one request loads a
   * JSON Lines or log file.
   */
  @PostMapping(path = "/v1/topics/{topic}/raw", produces = APPLICATION_JSON_VALUE)
  @Needs(value = PRODUCE, on = "topic")
  @QueryParameters({
    "key",
    "partition",
    "split",
    "keyPointer",
    "acks",
    "producer",
    "epoch",
    "sequence"
  })
  @Refuses({
    PARTITION_NOT_FOUND,
    RECORD_TOO_LARGE,
    LIMIT_EXCEEDED,
    OVERLOADED,
    NOT_ENOUGH_REPLICAS,
    DISK_FULL
  })
  // Not produceRaw: TypeScript generators give that name to a variant of produce.
  void produceBytes(
      @PathVariable String topic, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Names.check("topic", topic);
    Acks acks = acksOf(request);
    RawProduceQuery query = RawProduceQuery.of(request);
    BufferedBody body =
        query.splitsLines() ? bodies.readLines(request, query.keyBytes()) : bodies.readRaw(request);
    Consumer<ProduceBatchBuilder> reader =
        batch ->
            new RawBodyParser(query, batch, limits).read(body.bytes(), body.start(), body.end());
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
              RequestSequence sequence = SequenceQuery.ifGiven(request);
              if (sequence != null) {
                return sequenced.write(
                    sequence, ParsedTransaction.ofProduce(topic, body.length(), reader), caller);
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
