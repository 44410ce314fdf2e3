package dev.sluice.api.http.restproxy;

import static dev.sluice.api.http.restproxy.ConsumerInstance.PATH;
import static dev.sluice.api.http.restproxy.RestProxyResponses.none;
import static dev.sluice.api.http.restproxy.RestProxyResponses.noneAfter;
import static dev.sluice.api.http.restproxy.RestProxyResponses.ok;
import static dev.sluice.security.AccessRight.CONSUME;
import static dev.sluice.security.AccessRight.GROUP;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.JsonBodyBinder.MeaningfulWhenEmpty;
import dev.sluice.api.http.request.LenientRoutes;
import dev.sluice.api.http.request.Rfc3339Times;
import dev.sluice.api.http.restproxy.RestProxyOffsetTranslator.OffsetEntry;
import dev.sluice.api.http.restproxy.RestProxyOffsetTranslator.OffsetMeaning;
import dev.sluice.api.http.restproxy.RestProxyRequestParser.PartitionList;
import dev.sluice.engine.Consumers.Seek;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Groups;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.concurrent.Futures;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** An instance's commits and positions. */
@RestController
@LenientRoutes
@ConditionalOnRestProxy
final class InstanceOffsetsController {
  private final Groups groups;
  private final Reads reads;
  private final RestProxyRequestParser requests;

  InstanceOffsetsController(Groups groups, Reads reads, RestProxyRequestParser requests) {
    this.groups = groups;
    this.reads = reads;
    this.requests = requests;
  }

  record TimestampEntry(String topic, int partition, String timestamp) {}

  /** Redpanda's clients send {@code partitions}. */
  record CommitBody(@Nullable List<OffsetEntry> offsets, @Nullable List<OffsetEntry> partitions)
      implements MeaningfulWhenEmpty {}

  record PositionsBody(
      @Nullable List<OffsetEntry> offsets, @Nullable List<TimestampEntry> timestamps)
      implements MeaningfulWhenEmpty {}

  @PostMapping(PATH + "/offsets")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> commit(HttpServletRequest request, Caller caller) {
    return requests.withBody(
        request, CommitBody.class, (instance, body) -> store(instance, body, caller));
  }

  private static CompletableFuture<ResponseEntity<Object>> store(
      ConsumerInstance instance, CommitBody commit, Caller caller) {
    boolean redpanda = commit.partitions() != null && !FieldChecks.isGiven(commit.offsets());
    List<OffsetEntry> named = redpanda ? commit.partitions() : commit.offsets();
    RestProxyDialect dialect = redpanda ? RestProxyDialect.STRIMZI : instance.dialect();
    CompletableFuture<?> stored = completedFuture(List.of());
    if (named != null) {
      var sent =
          new RestProxyOffsetTranslator(
              redpanda ? "partitions" : "offsets", named, OffsetMeaning.ofCommit(dialect));
      List<PartitionOffset> offsets = sent.forEngine();
      offsets.forEach(offset -> caller.require(CONSUME, offset.partition().topic()));
      stored =
          Futures.recover(
              () -> instance.consumers().commitOffsets(instance.id(), offsets),
              refusal -> CompletableFuture.failedFuture(sent.inClientsTerms(refusal)));
    } else if (!(instance.view().subscription() instanceof Subscription.None)) {
      stored = instance.consumers().commitCursor(instance.id(), null);
    }
    return stored.thenApply(done -> dialect == RestProxyDialect.STRIMZI ? none() : ok(List.of()));
  }

  /** Without a list it covers the assignment, since a browser cannot give a GET a body. */
  @GetMapping(PATH + "/offsets")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> committed(
      @PathVariable String group, HttpServletRequest request, Caller caller) {
    return requests.withBody(
        request,
        PartitionList.class,
        (instance, body) -> {
          List<TopicPartition> wanted =
              body.partitions() == null ? instance.assignment() : body.required();
          wanted.forEach(partition -> caller.require(CONSUME, partition.topic()));
          return caller
              .restrict(groups)
              .describe(group)
              .thenApply(found -> offsetsIn(found, wanted));
        });
  }

  private static ResponseEntity<Object> offsetsIn(
      Groups.GroupDescription group, List<TopicPartition> wanted) {
    var stored = new HashMap<TopicPartition, OffsetEntry>();
    for (Groups.PartitionProgress progress : group.offsets()) {
      TopicPartition at = progress.partition();
      Long committed = progress.committed();
      if (committed != null) {
        String metadata = requireNonNullElse(progress.metadata(), "");
        stored.put(at, new OffsetEntry(at.topic(), at.partition(), committed, metadata));
      }
    }
    return ok(
        Map.of("offsets", wanted.stream().filter(stored::containsKey).map(stored::get).toList()));
  }

  @PostMapping(PATH + "/positions")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> seek(HttpServletRequest request) {
    return requests.withBody(request, PositionsBody.class, this::seek);
  }

  private CompletableFuture<ResponseEntity<Object>> seek(
      ConsumerInstance instance, PositionsBody body) {
    List<OffsetEntry> named = requireNonNullElse(body.offsets(), List.of());
    var targets = new LinkedHashMap<TopicPartition, PartitionOffset>();
    var sent = new RestProxyOffsetTranslator("offsets", named, OffsetMeaning.NEXT_TO_READ);
    sent.forEngine().forEach(target -> targets.put(target.partition(), target));
    var times = new LinkedHashMap<TopicPartition, OffsetQuery>();
    for (TimestampEntry time : requireNonNullElse(body.timestamps(), List.<TimestampEntry>of())) {
      long timestamp =
          RestProxyErrors.checked(() -> Rfc3339Times.parse("timestamp", time.timestamp()));
      times.put(
          PartitionList.checked(time.topic(), time.partition()), new OffsetQuery.AtTime(timestamp));
    }
    // The caller may have no right to read an unassigned partition. The seek refuses it.
    var held = new HashSet<>(instance.assignment());
    CompletableFuture<?> found = completedFuture(targets);
    for (var time : times.entrySet()) {
      TopicPartition at = time.getKey();
      found =
          found
              .thenCompose(
                  before ->
                      held.contains(at)
                          ? reads.offsetOf(at, time.getValue())
                          : completedFuture(-1L))
              .thenAccept(offset -> targets.put(at, new PartitionOffset(at, offset)));
    }
    return found.thenCompose(
        all ->
            targets.isEmpty()
                ? completedFuture(none())
                : move(instance, new Seek.ToOffsets(List.copyOf(targets.values()))));
  }

  @PostMapping(PATH + "/positions/beginning")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> seekToBeginning(HttpServletRequest request) {
    return moveTo(new OffsetQuery.Earliest(), request);
  }

  @PostMapping(PATH + "/positions/end")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> seekToEnd(HttpServletRequest request) {
    return moveTo(new OffsetQuery.Latest(), request);
  }

  private CompletableFuture<ResponseEntity<Object>> moveTo(
      OffsetQuery place, HttpServletRequest request) {
    return requests.withBody(
        request,
        PartitionList.class,
        (instance, body) -> move(instance, new Seek.ToSpec(place, body.required())));
  }

  private static CompletableFuture<ResponseEntity<Object>> move(
      ConsumerInstance instance, Seek seek) {
    return noneAfter(
        Futures.recover(
            () -> instance.consumers().seek(instance.id(), null, seek),
            e -> {
              boolean unassigned =
                  e.code() == ErrorCode.PARTITION_NOT_ASSIGNED
                      || e.code() == ErrorCode.NOT_SUBSCRIBED;
              throw unassigned && instance.speaksStrimzi() ? e.withApiCode(404) : e;
            }));
  }
}
