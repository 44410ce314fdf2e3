package dev.sluice.http.v2;

import static dev.sluice.security.Right.PRODUCE;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Format;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Producers.Acks;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.Written;
import dev.sluice.http.async.Renderer;
import dev.sluice.http.async.Responder;
import dev.sluice.http.body.Bodies;
import dev.sluice.http.body.Body;
import dev.sluice.http.json.JsonReader;
import dev.sluice.http.produce.Draft;
import dev.sluice.http.produce.Ingest;
import dev.sluice.http.request.Lenient;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.BitSet;
import java.util.Collection;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.springframework.http.HttpHeaders;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The two produce routes, on the native route's way into the engine. */
@RestController
@Lenient
@WhenServed
final class V2ProduceController {
  /** Fluent Bit takes an answer above 4096 bytes, headers included, for a failure. */
  private static final int FLUENT_BIT_ENTRIES = 40;

  private final Bodies bodies;
  private final Ingest ingest;
  private final Responder responder;
  private final DroppedRecords dropped;
  private final Limits limits;
  private final RestV2Options options;

  V2ProduceController(
      Bodies bodies,
      Ingest ingest,
      Responder responder,
      DroppedRecords dropped,
      Limits limits,
      RestV2Options options) {
    this.bodies = bodies;
    this.ingest = ingest;
    this.responder = responder;
    this.dropped = dropped;
    this.limits = limits;
    this.options = options;
  }

  /** What a client learns of its records. */
  private enum Audience {
    READS_ENTRIES,
    /** It ignores entries, and sends all again after any status but 200. */
    FLUENT_BIT,
    ASYNC;

    static Audience of(HttpServletRequest request) {
      String async = request.getQueryString() == null ? null : request.getParameter("async");
      if (async != null && Options.flag("async", async)) {
        return ASYNC;
      }
      String agent = request.getHeader(HttpHeaders.USER_AGENT);
      return agent != null && agent.startsWith("Fluent-Bit") ? FLUENT_BIT : READS_ENTRIES;
    }

    /**
     * Refuses the request if its client would never learn of a record that is left out. The
     * exception is a line that is too large: Fluent Bit would send it again with the same lines,
     * and lose all of them when it gives up. Any other fault is in its settings, and hits every
     * line.
     */
    void checkLeftOut(Collection<SluiceException> refusals) {
      for (SluiceException refusal : refusals) {
        if (this == ASYNC) {
          throw refusal;
        }
        if (this == FLUENT_BIT && refusal.code() != ErrorCode.RECORD_TOO_LARGE) {
          throw Codes.as(Codes.PERMANENT_FAILURE, refusal);
        }
      }
    }
  }

  @PostMapping("/topics/{topic}")
  @Needs(value = PRODUCE, on = "topic")
  void produce(@PathVariable String topic, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    write(Requests.topic(topic), Draft.NO_PARTITION, request, response);
  }

  @PostMapping("/topics/{topic}/partitions/{partition}")
  @Needs(value = PRODUCE, on = "topic")
  void produceTo(
      @PathVariable String topic,
      @PathVariable String partition,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException {
    write(topic, Requests.partition(topic, partition).partition(), request, response);
  }

  private void write(
      String topic, int partition, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Format format = Negotiation.ofProduce(request).format;
    Audience audience = Audience.of(request);
    var answer = new ProduceAnswer(options.dialect(), new TreeMap<>());
    Caller caller = Caller.of(request);
    Body body = bodies.readJsonOfAnyType(request);
    Consumer<Draft> reader =
        draft -> {
          requirePartition(draft.topic(), partition);
          var json = new JsonReader(body.bytes(), body.start(), body.end(), limits.jsonDepth());
          new V2RecordsParser(json, draft, format, partition, answer.rejected(), limits).read();
          audience.checkLeftOut(answer.rejected().values());
        };
    CompletableFuture<Written> written =
        body.closeAfter(
            () ->
                ingest
                    .prepare(topic, body.length(), reader, caller)
                    .thenCompose(
                        write ->
                            ingest.start(
                                write, audience == Audience.ASYNC ? Acks.NONE : Acks.ALL)));
    if (audience == Audience.FLUENT_BIT) {
      written =
          written.thenApply(
              all -> {
                dropped.report(topic, answer.rejected());
                return all;
              });
    }
    Renderer<Written> renderer =
        switch (audience) {
          case READS_ENTRIES -> answer;
          case FLUENT_BIT -> this::renderForFluentBit;
          case ASYNC -> (queued, later) -> later.setStatus(HttpServletResponse.SC_NO_CONTENT);
        };
    responder.send(request, response, written, renderer, body.unleasedBytes());
  }

  private static void requirePartition(Topic topic, int partition) {
    if (partition >= topic.partitionCount()) {
      throw Refusals.partitionNotFound(topic.name(), partition, topic.partitionCount());
    }
  }

  /** It has no entries for failed records, and a write that failed in part is an error. */
  private void renderForFluentBit(Written written, HttpServletResponse response)
      throws IOException {
    new ProduceAnswer(options.dialect(), new TreeMap<>())
        .render(firstOfEachPartition(written), response);
  }

  private static Written firstOfEachPartition(Written written) {
    var seen = new BitSet();
    var partitions = new int[FLUENT_BIT_ENTRIES];
    var offsets = new long[FLUENT_BIT_ENTRIES];
    int count = 0;
    for (int i = 0; i < written.count() && count < FLUENT_BIT_ENTRIES; i++) {
      if (!seen.get(written.partition(i))) {
        seen.set(written.partition(i));
        partitions[count] = written.partition(i);
        offsets[count++] = written.offset(i);
      }
    }
    return new Written(count, i -> partitions[i], offsets);
  }
}
