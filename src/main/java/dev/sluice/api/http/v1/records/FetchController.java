package dev.sluice.api.http.v1.records;

import static dev.sluice.engine.ErrorCode.CORRUPT_DATA;
import static dev.sluice.engine.ErrorCode.CURSOR_REQUIRED;
import static dev.sluice.engine.ErrorCode.LIMIT_EXCEEDED;
import static dev.sluice.engine.ErrorCode.NOT_SUBSCRIBED;
import static dev.sluice.engine.ErrorCode.NO_COMMITTED_OFFSET;
import static dev.sluice.engine.ErrorCode.OFFSET_OUT_OF_RANGE;
import static dev.sluice.engine.ErrorCode.PARTITION_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.POLL_SUPERSEDED;
import static dev.sluice.security.Right.CONSUME;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;
import static org.springframework.http.MediaType.TEXT_EVENT_STREAM_VALUE;

import dev.sluice.api.http.async.AsyncResponder;
import dev.sluice.api.http.codec.PartitionJsonWriter;
import dev.sluice.api.http.codec.RecordJsonWriter;
import dev.sluice.api.http.codec.RecordJsonWriter.RecordStyle;
import dev.sluice.api.http.json.JsonOutput;
import dev.sluice.api.http.json.JsonResponse;
import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.api.http.request.EnumNames;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.QueryParameters;
import dev.sluice.api.http.request.Rfc3339Times;
import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.api.http.v1.streams.EventStreams;
import dev.sluice.api.http.v1.streams.StreamEventId;
import dev.sluice.api.http.v1.streams.StreamQuery;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.DataFormat;
import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Names;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The routes that return records: a read, a stream, and a consumer's poll. */
@RestController
final class FetchController {
  private static final int DEFAULT_MAX_RECORDS = 500;
  private static final int DEFAULT_MAX_BYTES = 1 << 20;
  private static final int DEFAULT_POLL_WAIT_MS = 5000;
  private static final PollRequest EMPTY_POLL = new PollRequest(null, null, null, null);

  private final Reads reads;
  private final Consumers consumers;
  private final AsyncResponder responder;
  private final EventStreams streams;
  private final Limits limits;

  FetchController(
      Reads reads,
      Consumers consumers,
      AsyncResponder responder,
      EventStreams streams,
      Limits limits) {
    this.reads = reads;
    this.consumers = consumers;
    this.responder = responder;
    this.streams = streams;
    this.limits = limits;
  }

  /**
   * Read records from a partition. Reads from an offset, a time or the log start, and stores
   * nothing. Pass {@code nextOffset} as the next {@code offset}. A read that waits returns as soon
   * as one record is there.
   */
  @GetMapping(
      path = "/v1/topics/{topic}/partitions/{partition}/records",
      produces = APPLICATION_JSON_VALUE)
  @Tag(name = "Read")
  @Needs(value = CONSUME, on = "topic")
  @QueryParameters({
    "offset",
    "time",
    "maxRecords",
    "maxBytes",
    "waitMs",
    "keyFormat",
    "valueFormat"
  })
  @Refuses({OFFSET_OUT_OF_RANGE, LIMIT_EXCEEDED, CORRUPT_DATA})
  void readRecords(
      @PathVariable String topic,
      @PathVariable String partition,
      HttpServletRequest request,
      HttpServletResponse response) {
    var source = new TopicPartition(Names.check("topic", topic), WholeNumbers.partition(partition));
    OffsetQuery from = readStart(request);
    RecordStyle style = styleOf(request, /* inEvent= */ false);
    FetchOptions wanted =
        fetch(
            number(request, "maxRecords"),
            number(request, "maxBytes"),
            number(request, "waitMs"),
            0);
    responder.fetch(
        request,
        withinMemory -> reads.read(source, from, withinMemory.apply(wanted)),
        slice -> slice.count() == 0,
        (slice, later) -> {
          JsonOutput out = JsonResponse.open(later);
          new RecordJsonWriter(out, style, limits).openResponse(List.of(slice));
          out.raw(",\"nextOffset\":").number(slice.nextOffset());
          out.raw(",\"highWatermark\":").number(slice.highWatermark()).raw('}').finish();
        });
  }

  /**
   * Follow a topic as server-sent events. Sends an event that has only an id, and then an unnamed
   * event for each record. If retention removes records before they are sent, an event named {@code
   * skipped} gives their range. Line breaks within a JSON value arrive as LF. The response does not
   * end, so open it with {@code EventSource} or {@code curl -N}: Swagger UI cannot show it.
   */
  @GetMapping(path = "/v1/topics/{topic}/stream", produces = TEXT_EVENT_STREAM_VALUE)
  @Tag(name = "Read")
  @Needs(value = CONSUME, on = "topic")
  @QueryParameters({"from", "partition", "keyFormat", "valueFormat"})
  @Refuses({PARTITION_NOT_FOUND, OFFSET_OUT_OF_RANGE, LIMIT_EXCEEDED})
  void streamRecords(
      @PathVariable String topic, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    String partition = request.getParameter("partition");
    String lastId = request.getHeader(StreamEventId.HEADER);
    var query =
        new StreamQuery(
            Names.check("topic", topic),
            partition == null ? null : WholeNumbers.partition(partition),
            streamStart(request.getParameter("from")),
            lastId == null || lastId.isEmpty() ? null : StreamEventId.parse(lastId),
            styleOf(request, /* inEvent= */ true));
    streams.open(query, request, response);
  }

  /**
   * What a poll acknowledges, and how much it asks for.
   *
   * @param cursor The last cursor received. Sending it acknowledges that delivery; sending the one
   *     before has it delivered again. Required while a delivery is unacknowledged.
   * @param maxRecords The most records to return.
   * @param maxBytes The most bytes of keys, values and headers to return. The first record is
   *     returned even if it is larger.
   * @param waitMs How long to wait for a record if there is none.
   */
  record PollRequest(
      @Nullable String cursor,
      @Schema(format = "int32", minimum = "1", defaultValue = "" + DEFAULT_MAX_RECORDS)
          @Nullable Long maxRecords,
      @Schema(format = "int32", minimum = "1", defaultValue = "" + DEFAULT_MAX_BYTES)
          @Nullable Long maxBytes,
      @Schema(format = "int32", minimum = "0", defaultValue = "" + DEFAULT_POLL_WAIT_MS)
          @Nullable Long waitMs) {}

  /**
   * Receive records. Delivers records from the consumer's partitions, which take turns. Send each
   * poll the last cursor you received, and a lost response loses no record. A new poll ends one
   * that is still waiting.
   */
  @PostMapping(path = "/v1/consumers/{id}/poll", produces = APPLICATION_JSON_VALUE)
  @Tag(name = "Consumers")
  @Needs(CONSUME)
  @Refuses({
    NOT_SUBSCRIBED,
    CURSOR_REQUIRED,
    POLL_SUPERSEDED,
    NO_COMMITTED_OFFSET,
    OFFSET_OUT_OF_RANGE,
    LIMIT_EXCEEDED,
    CORRUPT_DATA
  })
  void poll(
      @PathVariable String id,
      @RequestBody(required = false) @Nullable PollRequest body,
      HttpServletRequest request,
      HttpServletResponse response) {
    Consumers granted = Caller.of(request).restrict(consumers);
    PollRequest poll = body == null ? EMPTY_POLL : body;
    FetchOptions wanted =
        fetch(poll.maxRecords(), poll.maxBytes(), poll.waitMs(), DEFAULT_POLL_WAIT_MS);
    responder.fetch(
        request,
        withinMemory -> granted.poll(id, poll.cursor(), withinMemory.apply(wanted)),
        FetchController::isEmpty,
        this::write);
  }

  private static boolean isEmpty(Delivery delivery) {
    return delivery.slices().isEmpty()
        && !delivery.rewound()
        && delivery.assignment() == null
        && delivery.revoking().isEmpty()
        && delivery.skipped().isEmpty()
        && delivery.reset().isEmpty();
  }

  private void write(Delivery delivery, HttpServletResponse response) throws IOException {
    JsonOutput out = JsonResponse.open(response);
    var style = new RecordStyle(delivery.keyFormat(), delivery.valueFormat(), /* inEvent= */ false);
    new RecordJsonWriter(out, style, limits).openResponse(delivery.slices());
    out.raw(",\"cursor\":").string(delivery.cursor());
    out.raw(",\"generation\":").number(delivery.generation());
    out.raw(delivery.rewound() ? ",\"rewound\":true" : ",\"rewound\":false");
    if (delivery.assignment() != null) {
      writeList(out, "assignment", delivery.assignment(), PartitionJsonWriter::of);
    }
    if (!delivery.revoking().isEmpty()) {
      writeList(out, "revoking", delivery.revoking(), PartitionJsonWriter::of);
    }
    if (!delivery.skipped().isEmpty()) {
      writeList(out, "skipped", delivery.skipped(), PartitionJsonWriter::of);
    }
    if (!delivery.reset().isEmpty()) {
      writeList(out, "reset", delivery.reset(), PartitionJsonWriter::of);
    }
    out.raw('}').finish();
  }

  private static <T> void writeList(
      JsonOutput out, String field, List<T> entries, Function<T, String> json) throws IOException {
    out.raw(',')
        .string(field)
        .raw(entries.stream().map(json).collect(Collectors.joining(",", ":[", "]")));
  }

  /**
   * Checks what a read or a poll asks for against the limits. A default is never above its limit.
   */
  private FetchOptions fetch(
      @Nullable Long maxRecords,
      @Nullable Long maxBytes,
      @Nullable Long waitMs,
      int defaultWaitMs) {
    var records =
        new FieldRange("maxRecords", 1, limits.records(), "records in a response", "records");
    var bytes =
        new FieldRange(
            "maxBytes", 1, limits.responseSize(), "bytes in a response", "response-size");
    var wait = new FieldRange("waitMs", 0, limits.waitMs(), "milliseconds of waiting", "wait-ms");
    return new FetchOptions(
        records.check(maxRecords, DEFAULT_MAX_RECORDS),
        bytes.check(maxBytes, DEFAULT_MAX_BYTES),
        wait.check(waitMs, defaultWaitMs));
  }

  private record FieldRange(String field, int least, int limit, String what, String setting) {
    int check(@Nullable Long given, int absent) {
      if (given == null) {
        return Math.min(absent, limit);
      }
      if (given > limit) {
        throw Refusals.limitExceeded(what, limit, setting).at(field);
      }
      return (int) WholeNumbers.check(field, given, least, limit);
    }
  }

  private static OffsetQuery readStart(HttpServletRequest request) {
    String offset = request.getParameter("offset");
    String time = request.getParameter("time");
    FieldChecks.notBoth("offset", offset, "time", time);
    if (offset != null) {
      return new OffsetQuery.AtOffset(WholeNumbers.parseLong("offset", offset, 0, Long.MAX_VALUE));
    }
    return time == null
        ? new OffsetQuery.Earliest()
        : new OffsetQuery.AtTime(Rfc3339Times.parse("time", time));
  }

  private static OffsetQuery streamStart(@Nullable String from) {
    if (from == null || from.equalsIgnoreCase("latest")) {
      return new OffsetQuery.Latest();
    }
    if (from.equalsIgnoreCase("earliest")) {
      return new OffsetQuery.Earliest();
    }
    try {
      return new OffsetQuery.AtTime(Rfc3339Times.parse("from", from));
    } catch (SluiceException e) {
      throw FieldChecks.mustBe(
          "from",
          "latest, earliest or an RFC 3339 time such as 2026-01-01T09:30:00Z",
          Names.quote(from));
    }
  }

  private static RecordStyle styleOf(HttpServletRequest request, boolean inEvent) {
    return new RecordStyle(
        EnumNames.parseOr("keyFormat", request.getParameter("keyFormat"), DataFormat.TEXT),
        EnumNames.parseOr("valueFormat", request.getParameter("valueFormat"), DataFormat.JSON),
        inEvent);
  }

  private static @Nullable Long number(HttpServletRequest request, String name) {
    String text = request.getParameter(name);
    return text == null ? null : WholeNumbers.parseLong(name, text, 0, Long.MAX_VALUE);
  }
}
