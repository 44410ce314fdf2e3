package dev.sluice.http.v2;

import static dev.sluice.security.Right.CONSUME;
import static dev.sluice.security.Right.GROUP;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.engine.ConsumerOptions.Dialect;
import dev.sluice.engine.Consumers.Seek;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Futures;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Interest;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Place;
import dev.sluice.engine.Reads;
import dev.sluice.engine.TopicPartition;
import dev.sluice.http.request.Fields;
import dev.sluice.http.request.Lenient;
import dev.sluice.http.request.RecordReader.MeaningfulWhenEmpty;
import dev.sluice.http.request.Times;
import dev.sluice.http.v2.Instances.Call;
import dev.sluice.http.v2.SentOffsets.Meaning;
import dev.sluice.http.v2.SentOffsets.Offset;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** An instance's commits and positions. */
@RestController
@Lenient
@WhenServed
final class V2OffsetsController {
  private final Instances instances;
  private final Groups groups;
  private final Reads reads;

  V2OffsetsController(Instances instances, Groups groups, Reads reads) {
    this.instances = instances;
    this.groups = groups;
    this.reads = reads;
  }

  record Time(String topic, int partition, String timestamp) {}

  /** Redpanda's clients send {@code partitions}. */
  record Commit(@Nullable List<Offset> offsets, @Nullable List<Offset> partitions)
      implements MeaningfulWhenEmpty {}

  record Positions(@Nullable List<Offset> offsets, @Nullable List<Time> timestamps)
      implements MeaningfulWhenEmpty {}

  @PostMapping(Instance.PATH + "/offsets")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> commit(HttpServletRequest request, Caller caller) {
    return instances
        .find(request, Commit.class)
        .thenCompose(call -> store(call.instance(), call.body(), caller));
  }

  private static CompletableFuture<ResponseEntity<Object>> store(
      Instance instance, Commit commit, Caller caller) {
    boolean redpanda = commit.partitions() != null && !Fields.isGiven(commit.offsets());
    List<Offset> named = redpanda ? commit.partitions() : commit.offsets();
    Dialect dialect = redpanda ? Dialect.STRIMZI : instance.options().dialect();
    CompletableFuture<?> stored = completedFuture(List.of());
    if (named != null) {
      var sent =
          new SentOffsets(redpanda ? "partitions" : "offsets", named, Meaning.ofCommit(dialect));
      List<PartitionOffset> offsets = sent.forEngine();
      offsets.forEach(offset -> caller.require(CONSUME, offset.partition().topic()));
      stored =
          Futures.recover(
              () -> instance.consumers().commitOffsets(instance.id(), offsets),
              refusal -> CompletableFuture.failedFuture(sent.inClientsTerms(refusal)));
    } else if (!(instance.view().interest() instanceof Interest.Nothing)) {
      stored = instance.consumers().commitCursor(instance.id(), null);
    }
    return stored.thenApply(
        done -> dialect == Dialect.STRIMZI ? Replies.none() : Replies.ok(List.of()));
  }

  /** Without a list it answers for the assignment, since a browser cannot give a GET a body. */
  @GetMapping(Instance.PATH + "/offsets")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> committed(
      @PathVariable String group, HttpServletRequest request, Caller caller) {
    return instances
        .find(request, Partitions.class)
        .thenCompose(
            call -> {
              List<TopicPartition> wanted =
                  call.body().partitions() == null
                      ? call.instance().assignment()
                      : call.body().required();
              wanted.forEach(partition -> caller.require(CONSUME, partition.topic()));
              return caller
                  .restrict(groups)
                  .describe(group)
                  .thenApply(found -> offsetsIn(found, wanted));
            });
  }

  private static ResponseEntity<Object> offsetsIn(
      Groups.Description group, List<TopicPartition> wanted) {
    var stored = new HashMap<TopicPartition, Offset>();
    for (Groups.Progress progress : group.offsets()) {
      TopicPartition at = progress.partition();
      Long committed = progress.committed();
      if (committed != null) {
        stored.put(
            at,
            new Offset(
                at.topic(),
                at.partition(),
                committed,
                Objects.requireNonNullElse(progress.metadata(), "")));
      }
    }
    return Replies.ok(
        Map.of("offsets", wanted.stream().filter(stored::containsKey).map(stored::get).toList()));
  }

  @PostMapping(Instance.PATH + "/positions")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> seek(HttpServletRequest request) {
    return instances.find(request, Positions.class).thenCompose(this::seek);
  }

  private CompletableFuture<ResponseEntity<Object>> seek(Call<Positions> call) {
    Instance instance = call.instance();
    List<Offset> named = Objects.requireNonNullElse(call.body().offsets(), List.of());
    var targets = new LinkedHashMap<TopicPartition, PartitionOffset>();
    for (PartitionOffset target :
        new SentOffsets("offsets", named, Meaning.NEXT_TO_READ).forEngine()) {
      targets.put(target.partition(), target);
    }
    var times = new LinkedHashMap<TopicPartition, Place>();
    for (Time time : Objects.requireNonNullElse(call.body().timestamps(), List.<Time>of())) {
      long timestamp =
          Requests.checked(Codes.UNPROCESSABLE, () -> Times.parse("timestamp", time.timestamp()));
      times.put(Partitions.checked(time.topic(), time.partition()), new Place.Time(timestamp));
    }
    // A partition that is not held may not be looked into. The seek then refuses it.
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
                ? completedFuture(Replies.none())
                : move(instance, new Seek.ToOffsets(List.copyOf(targets.values()))));
  }

  @PostMapping(Instance.PATH + "/positions/beginning")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> seekToBeginning(HttpServletRequest request) {
    return moveTo(new Place.Earliest(), request);
  }

  @PostMapping(Instance.PATH + "/positions/end")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> seekToEnd(HttpServletRequest request) {
    return moveTo(new Place.Latest(), request);
  }

  private CompletableFuture<ResponseEntity<Object>> moveTo(
      Place place, HttpServletRequest request) {
    return instances
        .find(request, Partitions.class)
        .thenCompose(
            call -> move(call.instance(), new Seek.ToPlace(place, call.body().required())));
  }

  private static CompletableFuture<ResponseEntity<Object>> move(Instance instance, Seek seek) {
    return Replies.noneAfter(
        Futures.recover(
            () -> instance.consumers().seek(instance.id(), null, seek),
            e -> {
              boolean unassigned =
                  e.code() == ErrorCode.PARTITION_NOT_ASSIGNED
                      || e.code() == ErrorCode.NOT_SUBSCRIBED;
              throw unassigned && instance.speaksStrimzi() ? Codes.as(404, e) : e;
            }));
  }
}
