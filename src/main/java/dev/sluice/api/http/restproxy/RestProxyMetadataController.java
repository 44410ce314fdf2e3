package dev.sluice.api.http.restproxy;

import static dev.sluice.api.http.restproxy.RestProxyResponses.ok;
import static dev.sluice.security.AccessRight.ADMIN;
import static dev.sluice.security.AccessRight.CONSUME;
import static dev.sluice.security.AccessRight.PRODUCE;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.sluice.api.http.request.LenientRoutes;
import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.engine.Engine;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Names;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Topics;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Health, brokers and topics. */
@RestController
@LenientRoutes
@ConditionalOnRestProxy
final class RestProxyMetadataController {
  /** Kafka's number for no broker, and for a count that is left to the default. */
  private static final int NONE = -1;

  private final Engine engine;
  private final Topics topics;
  private final Reads reads;
  private final RestProxyRequestParser requests;
  private final Limits limits;

  RestProxyMetadataController(
      Engine engine, Topics topics, Reads reads, RestProxyRequestParser requests, Limits limits) {
    this.engine = engine;
    this.topics = topics;
    this.reads = reads;
    this.requests = requests;
    this.limits = limits;
  }

  record TopicDetails(String name, Map<String, String> configs, List<PartitionDetails> partitions) {
    static TopicDetails of(Topics.TopicInfo info) {
      var partitions = info.partitions().stream().map(PartitionDetails::of).toList();
      return new TopicDetails(info.topic().name(), info.topic().config().inForce(), partitions);
    }
  }

  record PartitionDetails(int partition, int leader, List<ReplicaDetails> replicas) {
    static PartitionDetails of(Topics.PartitionState state) {
      int leader = Objects.requireNonNullElse(state.leader(), NONE);
      return new PartitionDetails(
          state.partition(),
          leader,
          state.replicas().stream()
              .map(id -> new ReplicaDetails(id, id == leader, state.isr().contains(id)))
              .toList());
    }
  }

  record ReplicaDetails(int broker, boolean leader, @JsonProperty("in_sync") boolean inSync) {}

  record OffsetBounds(
      @JsonProperty("beginning_offset") long beginning, @JsonProperty("end_offset") long end) {}

  record CreateTopicBody(
      @JsonProperty("topic_name") String name,
      @JsonProperty("partitions_count") @Nullable Integer partitions,
      @JsonProperty("replication_factor") @Nullable Integer replicas) {
    Topics.NewTopic checked(Limits limits) {
      Names.check("topic_name", name);
      Integer count = unlessDefault("partitions_count", partitions, limits.topicPartitions());
      Integer copies = unlessDefault("replication_factor", replicas, Short.MAX_VALUE);
      return new Topics.NewTopic(name, Objects.requireNonNullElse(count, 1), copies, Map.of());
    }

    private static @Nullable Integer unlessDefault(String field, @Nullable Integer count, int max) {
      return count == null || count == NONE ? null : (int) WholeNumbers.check(field, count, 1, max);
    }
  }

  @GetMapping({"/", "/healthy"})
  @Needs({})
  ResponseEntity<Object> alive() {
    return ok(Map.of());
  }

  @GetMapping({"/ready", "/_health", "/status/ready"})
  @Needs({})
  ResponseEntity<Object> ready() {
    if (!engine.health().ready()) {
      throw ErrorCode.ENGINE_UNAVAILABLE
          .because("The server is not ready. /actuator/health/readiness says why.")
          .withApiCode(RestProxyErrors.NOT_READY);
    }
    return ok(Map.of());
  }

  @GetMapping("/brokers")
  @Needs({})
  CompletableFuture<ResponseEntity<Object>> brokers() {
    return engine
        .cluster()
        .thenApply(cluster -> cluster.brokers().stream().map(Engine.BrokerInfo::id).toList())
        .thenApply(ids -> ok(Map.of("brokers", ids)));
  }

  @GetMapping("/topics")
  @Needs({})
  CompletableFuture<ResponseEntity<Object>> topics(Caller caller) {
    return topics
        .list(null, Integer.MAX_VALUE, caller::sees)
        .thenApply(all -> ok(all.map(Topic::name).items()));
  }

  @GetMapping("/topics/{topic}")
  @Needs(
      value = {PRODUCE, CONSUME, ADMIN},
      on = "topic")
  CompletableFuture<ResponseEntity<Object>> topic(@PathVariable String topic) {
    return describe(topic).thenApply(RestProxyResponses::ok);
  }

  @GetMapping("/topics/{topic}/partitions")
  @Needs(
      value = {PRODUCE, CONSUME, ADMIN},
      on = "topic")
  CompletableFuture<ResponseEntity<Object>> partitions(@PathVariable String topic) {
    return describe(topic).thenApply(details -> ok(details.partitions()));
  }

  @GetMapping("/topics/{topic}/partitions/{partition}")
  @Needs(
      value = {PRODUCE, CONSUME, ADMIN},
      on = "topic")
  CompletableFuture<ResponseEntity<Object>> partition(
      @PathVariable String topic, @PathVariable String partition) {
    return topics
        .partition(RestProxyRequestParser.partition(topic, partition))
        .thenApply(state -> ok(PartitionDetails.of(state)));
  }

  @GetMapping("/topics/{topic}/partitions/{partition}/offsets")
  @Needs(
      value = {PRODUCE, CONSUME, ADMIN},
      on = "topic")
  CompletableFuture<ResponseEntity<Object>> bounds(
      @PathVariable String topic, @PathVariable String partition) {
    TopicPartition log = RestProxyRequestParser.partition(topic, partition);
    return reads
        .offsetOf(log, new OffsetQuery.Earliest())
        .thenCompose(
            start ->
                reads
                    .offsetOf(log, new OffsetQuery.Latest())
                    .thenApply(end -> ok(new OffsetBounds(start, end))));
  }

  @PostMapping("/admin/topics")
  @Needs(ADMIN)
  CompletableFuture<ResponseEntity<Object>> create(HttpServletRequest request, Caller caller) {
    var wanted = requests.read(request, CreateTopicBody.class, RestProxyErrors.UNPROCESSABLE);
    caller.require(ADMIN, wanted.name());
    return RestProxyErrors.checkedCall(() -> topics.create(wanted.checked(limits)))
        .thenApply(created -> RestProxyResponses.of(HttpStatus.CREATED, Map.of()));
  }

  private CompletableFuture<TopicDetails> describe(String name) {
    return topics.describe(RestProxyRequestParser.topic(name)).thenApply(TopicDetails::of);
  }
}
