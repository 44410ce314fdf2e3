package dev.sluice.api.http.v1.records;

import static dev.sluice.engine.ErrorCode.CONSUMER_EVICTED;
import static dev.sluice.engine.ErrorCode.CONSUMER_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.DISK_FULL;
import static dev.sluice.engine.ErrorCode.LIMIT_EXCEEDED;
import static dev.sluice.engine.ErrorCode.NOT_ENOUGH_REPLICAS;
import static dev.sluice.engine.ErrorCode.NOT_SUBSCRIBED;
import static dev.sluice.engine.ErrorCode.OVERLOADED;
import static dev.sluice.engine.ErrorCode.PARTITION_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.RECORD_TOO_LARGE;
import static dev.sluice.engine.ErrorCode.STALE_CURSOR;
import static dev.sluice.engine.ErrorCode.SUBSCRIPTION_CONFLICT;
import static dev.sluice.engine.ErrorCode.TOPIC_NOT_FOUND;
import static dev.sluice.security.Right.PRODUCE;
import static dev.sluice.security.Right.PRODUCER;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.api.http.async.AsyncResponder;
import dev.sluice.api.http.body.BufferedBody;
import dev.sluice.api.http.body.RequestBodyReader;
import dev.sluice.api.http.json.JsonOutput;
import dev.sluice.api.http.json.JsonReader;
import dev.sluice.api.http.json.JsonResponse;
import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.api.http.request.QueryParameters;
import dev.sluice.engine.Limits;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.ingest.ParsedTransaction;
import dev.sluice.ingest.RequestSequence;
import dev.sluice.ingest.SequencedIngest;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The route that writes to several topics and commits a cursor, all in one request. */
@RestController
@Tag(name = "Exactly once")
final class TransactionController {
  private final RequestBodyReader bodies;
  private final SequencedIngest ingest;
  private final AsyncResponder responder;
  private final Limits limits;

  TransactionController(
      RequestBodyReader bodies, SequencedIngest ingest, AsyncResponder responder, Limits limits) {
    this.responder = responder;
    this.bodies = bodies;
    this.ingest = ingest;
    this.limits = limits;
  }

  /**
   * Write records and commit a cursor, together or not at all. The sequence is checked first, so a
   * retry gets its first response whatever has become of the consumer. After {@code stale-cursor},
   * drop the work in hand and seek to {@code committed}. The example needs the producer that "Open
   * a producer" makes.
   */
  @PostMapping(path = "/v1/transactions", produces = APPLICATION_JSON_VALUE)
  @Needs({PRODUCE, PRODUCER})
  @QueryParameters({"producer", "epoch", "sequence"})
  @Refuses({
    TOPIC_NOT_FOUND,
    PARTITION_NOT_FOUND,
    CONSUMER_NOT_FOUND,
    NOT_SUBSCRIBED,
    SUBSCRIPTION_CONFLICT,
    STALE_CURSOR,
    CONSUMER_EVICTED,
    RECORD_TOO_LARGE,
    LIMIT_EXCEEDED,
    OVERLOADED,
    NOT_ENOUGH_REPLICAS,
    DISK_FULL
  })
  void transact(HttpServletRequest request, HttpServletResponse response) throws IOException {
    RequestSequence sequence = SequenceQuery.of(request);
    Caller caller = Caller.of(request);
    BufferedBody body = bodies.readJson(request);
    CompletableFuture<TopicsAndReceipt> outcome =
        body.closeAfter(
            () -> {
              var json = new JsonReader(body.bytes(), body.start(), body.end(), limits.jsonDepth());
              ParsedTransaction transaction =
                  new TransactionParser(json, limits, caller.guard()).read();
              List<String> topics =
                  transaction.parts().stream().map(ParsedTransaction.TopicRecords::topic).toList();
              return ingest
                  .write(sequence, transaction, caller)
                  .thenApply(receipt -> new TopicsAndReceipt(topics, receipt));
            });
    responder.send(
        request,
        response,
        outcome,
        (done, later) -> writeResult(done.topics(), done.receipt(), JsonResponse.open(later)),
        body.unleasedBytes());
  }

  private record TopicsAndReceipt(List<String> topics, WriteReceipt receipt) {}

  private static void writeResult(List<String> topics, WriteReceipt receipt, JsonOutput out)
      throws IOException {
    out.raw("{\"writes\":[");
    for (int i = 0; i < topics.size(); i++) {
      out.raw(i == 0 ? "{\"topic\":" : ",{\"topic\":").string(topics.get(i)).raw(",\"offsets\":[");
      ProduceResponseWriter.entries(receipt.writes().get(i), out);
      out.raw("]}");
    }
    out.raw("],\"committed\":[");
    String separator = "";
    for (PartitionOffset offset : receipt.committed()) {
      out.raw(separator).raw("{\"topic\":").string(offset.partition().topic());
      out.raw(",\"partition\":").number(offset.partition().partition());
      out.raw(",\"offset\":").number(offset.offset()).raw('}');
      separator = ",";
    }
    out.raw("],\"duplicate\":" + receipt.duplicate() + "}").finish();
  }
}
