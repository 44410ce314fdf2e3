package dev.sluice.api.http.v1.consumers;

import static dev.sluice.engine.ErrorCode.CONSUMER_EVICTED;
import static dev.sluice.engine.ErrorCode.CONSUMER_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.CURSOR_REQUIRED;
import static dev.sluice.engine.ErrorCode.LIMIT_EXCEEDED;
import static dev.sluice.engine.ErrorCode.NOT_SUBSCRIBED;
import static dev.sluice.engine.ErrorCode.NO_COMMITTED_OFFSET;
import static dev.sluice.engine.ErrorCode.OFFSET_OUT_OF_RANGE;
import static dev.sluice.engine.ErrorCode.PARTITION_NOT_ASSIGNED;
import static dev.sluice.engine.ErrorCode.PARTITION_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.REBALANCE_IN_PROGRESS;
import static dev.sluice.engine.ErrorCode.STALE_CURSOR;
import static dev.sluice.engine.ErrorCode.SUBSCRIPTION_CONFLICT;
import static dev.sluice.engine.ErrorCode.TOPIC_NOT_FOUND;
import static dev.sluice.security.Right.CONSUME;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.api.http.openapi.BodyExample;
import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.engine.Consumers;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/v1/consumers")
@Tag(name = "Consumers")
final class ConsumersController {
  private final Consumers consumers;

  ConsumersController(Consumers consumers) {
    this.consumers = consumers;
  }

  @Schema(description = "The partitions to hold by hand.")
  record AssignmentRequest(
      @Schema(description = "An empty list gives everything up.") List<PartitionJson> partitions) {}

  @Schema(
      description =
          "At most one of `cursor` and `offsets`. With neither, what is acknowledged already is stored.")
  record CommitRequest(
      @Schema(description = "The cursor of the poll whose records have been processed.")
          @Nullable String cursor,
      @Schema(description = "Stored all or not at all. An empty list alone commits nothing.")
          @Nullable List<OffsetJson> offsets) {}

  @Schema(description = "What a commit stored.")
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record CommitResponse(
      List<OffsetJson> offsets,
      @Schema(description = "Partitions that moved away with deliveries that were not committed.")
          @Nullable List<PartitionJson> lost) {
    static CommitResponse of(Consumers.Committed committed) {
      return new CommitResponse(
          OffsetJson.of(committed.offsets()),
          committed.lost().isEmpty() ? null : PartitionJson.of(committed.lost()));
    }
  }

  @Schema(description = "What the consumer holds now.")
  record HeartbeatResponse(
      int generation,
      List<PositionJson> assignment,
      @Schema(description = "Partitions that move to another member once they are committed.")
          List<PartitionJson> revoking) {
    static HeartbeatResponse of(Consumers.Heartbeat beat) {
      return new HeartbeatResponse(
          beat.generation(), PositionJson.of(beat.assignment()), PartitionJson.of(beat.revoking()));
    }
  }

  @PostMapping(produces = APPLICATION_JSON_VALUE)
  @ResponseStatus(HttpStatus.CREATED)
  @Operation(
      summary = "Create a consumer",
      description =
          "With `topics` or `pattern` it joins a group, which gives each partition to one member."
              + " With `partitions` it takes those by hand. The other routes need its `id`.")
  @BodyExample(
      name = "subscribed",
      summary = "Join the group billing",
      json = "{\"group\": \"billing\", \"topics\": [\"orders\"]}")
  @BodyExample(
      name = "byHand",
      summary = "Take one partition by hand",
      json = "{\"partitions\": [{\"topic\": \"orders\", \"partition\": 0}]}")
  @Refuses({TOPIC_NOT_FOUND, PARTITION_NOT_FOUND, SUBSCRIPTION_CONFLICT, LIMIT_EXCEEDED})
  @Needs(CONSUME)
  CompletableFuture<ResponseEntity<ConsumerResponse>> createConsumer(
      @RequestBody CreateConsumerRequest request, Caller caller) {
    return caller
        .restrict(consumers)
        .create(request.toOptions(), request.toInterest())
        .thenApply(ConsumerResponse::of)
        .thenApply(
            consumer ->
                ResponseEntity.created(URI.create("/v1/consumers/" + consumer.id()))
                    .body(consumer));
  }

  @GetMapping(path = "/{id}", produces = APPLICATION_JSON_VALUE)
  @Operation(
      summary = "Describe a consumer",
      description =
          "Its last acknowledged cursor, its positions and its options. Like every request, this is a heartbeat.")
  @Refuses({CONSUMER_NOT_FOUND, CONSUMER_EVICTED})
  @Needs(CONSUME)
  CompletableFuture<ConsumerResponse> getConsumer(@PathVariable String id, Caller caller) {
    return caller.restrict(consumers).describe(id).thenApply(ConsumerResponse::of);
  }

  @PutMapping(path = "/{id}/subscription", produces = APPLICATION_JSON_VALUE)
  @Operation(
      summary = "Subscribe to topics",
      description = "Replaces the subscription, and the group rebalances.")
  @BodyExample(name = "topics", summary = "By name", json = "{\"topics\": [\"orders\"]}")
  @BodyExample(name = "pattern", summary = "By pattern", json = "{\"pattern\": \"orders.*\"}")
  @Refuses({CONSUMER_NOT_FOUND, SUBSCRIPTION_CONFLICT, CONSUMER_EVICTED, LIMIT_EXCEEDED})
  @Needs(CONSUME)
  CompletableFuture<ConsumerResponse> subscribe(
      @PathVariable String id, @RequestBody SubscriptionRequest request, Caller caller) {
    return caller
        .restrict(consumers)
        .subscribe(id, request.toInterest())
        .thenApply(ConsumerResponse::of);
  }

  @PutMapping(path = "/{id}/assignment", produces = APPLICATION_JSON_VALUE)
  @Operation(
      summary = "Take partitions by hand",
      description =
          "Replaces the partitions of a consumer that is not subscribed. To try it, create a"
              + " consumer from the example that takes one partition by hand.")
  @BodyExample(
      name = "partitions",
      summary = "Two partitions",
      json =
          """
          {"partitions": [{"topic": "orders", "partition": 0}, {"topic": "orders", "partition": 1}]}
          """)
  @Refuses({
    CONSUMER_NOT_FOUND,
    TOPIC_NOT_FOUND,
    PARTITION_NOT_FOUND,
    SUBSCRIPTION_CONFLICT,
    CONSUMER_EVICTED,
    LIMIT_EXCEEDED
  })
  @Needs(CONSUME)
  CompletableFuture<ConsumerResponse> assign(
      @PathVariable String id, @RequestBody AssignmentRequest request, Caller caller) {
    return caller
        .restrict(consumers)
        .assign(id, PartitionJson.check(request.partitions()))
        .thenApply(ConsumerResponse::of);
  }

  @PostMapping(path = "/{id}/commit", produces = APPLICATION_JSON_VALUE)
  @Operation(
      summary = "Commit offsets",
      description =
          "Stores how far the group has come, and answers once that is durable. Commit a poll's"
              + " `cursor` after processing its records for at-least-once, and before for"
              + " at-most-once. To try it, paste a poll's `cursor` into the first example.")
  @BodyExample(
      name = "cursor",
      summary = "All that a poll delivered",
      json = "{\"cursor\": \"CURSOR\"}")
  @BodyExample(
      name = "offsets",
      summary = "One offset, with a note",
      json =
          """
          {"offsets": [{"topic": "orders", "partition": 0, "offset": 0, "metadata": "replay"}]}
          """)
  @Refuses({
    CONSUMER_NOT_FOUND,
    NOT_SUBSCRIBED,
    PARTITION_NOT_ASSIGNED,
    CURSOR_REQUIRED,
    STALE_CURSOR,
    CONSUMER_EVICTED,
    OFFSET_OUT_OF_RANGE,
    LIMIT_EXCEEDED,
    REBALANCE_IN_PROGRESS
  })
  @Needs(CONSUME)
  CompletableFuture<CommitResponse> commit(
      @PathVariable String id, @RequestBody CommitRequest request, Caller caller) {
    FieldChecks.notBoth("cursor", request.cursor(), "offsets", request.offsets());
    // A client that lists what it has processed, and has processed nothing, must commit nothing.
    CompletableFuture<Consumers.Committed> committed =
        request.cursor() == null && request.offsets() != null
            ? caller.restrict(consumers).commitOffsets(id, OffsetJson.check(request.offsets()))
            : caller.restrict(consumers).commitCursor(id, request.cursor());
    return committed.thenApply(CommitResponse::of);
  }

  @PostMapping(path = "/{id}/seek", produces = APPLICATION_JSON_VALUE)
  @Operation(
      summary = "Move positions",
      description =
          "Ends a waiting poll, and answers with a new cursor. Earlier cursors can no longer be"
              + " committed. The seek holds until the partition's next commit or reassignment.")
  @BodyExample(
      name = "earliest",
      summary = "Read everything again",
      json = "{\"to\": \"earliest\"}")
  @BodyExample(
      name = "time",
      summary = "From a time",
      json = "{\"time\": \"2026-01-01T00:00:00Z\"}")
  @BodyExample(
      name = "offsets",
      summary = "One partition to an offset",
      json = "{\"offsets\": [{\"topic\": \"orders\", \"partition\": 0, \"offset\": 0}]}")
  @Refuses({
    CONSUMER_NOT_FOUND,
    NOT_SUBSCRIBED,
    PARTITION_NOT_ASSIGNED,
    NO_COMMITTED_OFFSET,
    CONSUMER_EVICTED,
    OFFSET_OUT_OF_RANGE,
    LIMIT_EXCEEDED
  })
  @Needs(CONSUME)
  CompletableFuture<ConsumerResponse> seek(
      @PathVariable String id, @RequestBody SeekRequest request, Caller caller) {
    return caller
        .restrict(consumers)
        .seek(id, request.cursor(), request.toSeek())
        .thenApply(ConsumerResponse::of);
  }

  @PostMapping(path = "/{id}/heartbeat", produces = APPLICATION_JSON_VALUE)
  @Operation(
      summary = "Stay in the group",
      description = "For a consumer that works on one batch for longer than `sessionTimeoutMs`.")
  @Refuses({CONSUMER_NOT_FOUND, CONSUMER_EVICTED})
  @Needs(CONSUME)
  CompletableFuture<HeartbeatResponse> heartbeat(@PathVariable String id, Caller caller) {
    return caller.restrict(consumers).heartbeat(id).thenApply(HeartbeatResponse::of);
  }

  @DeleteMapping("/{id}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  @Operation(
      summary = "Delete a consumer",
      description = "It leaves its group, which rebalances at once.")
  @Refuses({CONSUMER_NOT_FOUND, CONSUMER_EVICTED})
  @Needs(CONSUME)
  CompletableFuture<Void> deleteConsumer(
      @PathVariable String id,
      @Parameter(description = "A cursor to acknowledge, so that auto-commit stores it.")
          @RequestParam(required = false)
          @Nullable String cursor,
      Caller caller) {
    return caller.restrict(consumers).leave(id, cursor);
  }
}
