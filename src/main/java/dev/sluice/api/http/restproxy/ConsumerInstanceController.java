package dev.sluice.api.http.restproxy;

import static dev.sluice.api.http.restproxy.ConsumerInstance.PATH;
import static dev.sluice.api.http.restproxy.RestProxyResponses.noneAfter;
import static dev.sluice.api.http.restproxy.RestProxyResponses.ok;
import static dev.sluice.security.AccessRight.GROUP;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.LenientRoutes;
import dev.sluice.api.http.restproxy.RestProxyRequestParser.PartitionList;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Names;
import dev.sluice.engine.Subscription;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Topics;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Creates and deletes instances, and sets what they read. */
@RestController
@LenientRoutes
@ConditionalOnRestProxy
final class ConsumerInstanceController {
  private final Consumers consumers;
  private final Topics topics;
  private final RestProxyRequestParser requests;
  private final LastDeliveryVerifier deliveries;
  private final RestProxyOptions settings;
  private final BaseUriResolver urls;

  ConsumerInstanceController(
      Consumers consumers,
      Topics topics,
      RestProxyRequestParser requests,
      LastDeliveryVerifier deliveries,
      RestProxyOptions settings) {
    this.consumers = consumers;
    this.topics = topics;
    this.requests = requests;
    this.deliveries = deliveries;
    this.settings = settings;
    this.urls = new BaseUriResolver(settings);
  }

  record InstanceCreated(
      @JsonProperty("instance_id") String name, @JsonProperty("base_uri") String url) {}

  record SubscriptionBody(
      @Nullable List<String> topics, @JsonProperty("topic_pattern") @Nullable String pattern) {
    Subscription toSubscription() {
      if (pattern != null && FieldChecks.isGiven(topics)) {
        throw ErrorCode.SUBSCRIPTION_CONFLICT.because(
            "topics and topic_pattern exclude each other. Send only one of them.");
      }
      if (pattern != null) {
        return new Subscription.ByPattern(pattern);
      }
      if (topics == null) {
        throw ErrorCode.INVALID_REQUEST.because("Send topics or topic_pattern.").at("topics");
      }
      return topics.isEmpty()
          ? new Subscription.None()
          : new Subscription.ByName(
              topics.stream().distinct().map(name -> Names.check("topics", name)).toList());
    }
  }

  /** Only Strimzi's clients get {@code partitions}. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record CurrentSubscription(
      List<String> topics, @Nullable List<Map<String, List<Integer>>> partitions) {}

  @PostMapping("/consumers/{group}")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> create(
      @PathVariable String group, HttpServletRequest request) {
    var options = requests.read(request, CreateInstanceRequest.class, RestProxyErrors.BAD_OPTION);
    RestProxyErrors.useDialect(options.dialect(settings.dialect()), request);
    ConsumerOptions consumer =
        RestProxyErrors.checked(
            RestProxyErrors.BAD_OPTION, () -> options.toConsumer(group, settings));
    String url = urls.ofGroup(request, group);
    String name = requireNonNull(consumer.name());
    return Caller.of(request)
        .restrict(consumers)
        .create(consumer, new Subscription.None())
        .thenApply(view -> ok(new InstanceCreated(name, url + "/instances/" + name)));
  }

  @DeleteMapping(PATH)
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> delete(HttpServletRequest request) {
    return noneAfter(requests.instance(request).thenCompose(deliveries::leave));
  }

  @PostMapping(PATH + "/subscription")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> subscribe(HttpServletRequest request) {
    return noneAfter(
        requests.withBody(
            request,
            SubscriptionBody.class,
            (instance, body) ->
                RestProxyErrors.checkedCall(() -> instance.subscribe(body.toSubscription()))));
  }

  @GetMapping(PATH + "/subscription")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> subscription(HttpServletRequest request) {
    return requests.instance(request).thenCompose(this::subscriptionOf);
  }

  private CompletableFuture<ResponseEntity<Object>> subscriptionOf(ConsumerInstance instance) {
    var byTopic = new TreeMap<String, List<Integer>>();
    for (TopicPartition held : instance.assignment()) {
      byTopic.computeIfAbsent(held.topic(), topic -> new ArrayList<>()).add(held.partition());
    }
    var partitions =
        instance.speaksStrimzi() ? byTopic.entrySet().stream().map(Map::ofEntries).toList() : null;
    return topicsOf(instance.view().subscription())
        .thenApply(names -> ok(new CurrentSubscription(names, partitions)));
  }

  @DeleteMapping(PATH + "/subscription")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> unsubscribe(HttpServletRequest request) {
    return noneAfter(
        requests
            .instance(request)
            .thenCompose(instance -> instance.subscribe(new Subscription.None())));
  }

  @PostMapping(PATH + "/assignments")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> assign(HttpServletRequest request) {
    return noneAfter(
        requests.withBody(
            request,
            PartitionList.class,
            (instance, body) -> instance.consumers().assign(instance.id(), body.required())));
  }

  @GetMapping(PATH + "/assignments")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> assignment(HttpServletRequest request) {
    return requests
        .instance(request)
        .thenApply(instance -> ok(new PartitionList(instance.assignedOrAwaited())));
  }

  private CompletableFuture<List<String>> topicsOf(Subscription subscription) {
    if (subscription instanceof Subscription.ByPattern byPattern) {
      var pattern = com.google.re2j.Pattern.compile(byPattern.pattern());
      return topics
          .list(
              null,
              Integer.MAX_VALUE,
              name -> byPattern.within().contains(name) && pattern.matches(name))
          .thenApply(all -> all.map(Topic::name).items());
    }
    return completedFuture(
        subscription instanceof Subscription.ByName named ? named.topics() : List.of());
  }
}
