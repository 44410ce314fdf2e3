package dev.sluice.http.v2;

import static dev.sluice.security.Right.GROUP;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Interest;
import dev.sluice.engine.Names;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Topics;
import dev.sluice.http.body.Body;
import dev.sluice.http.request.Fields;
import dev.sluice.http.request.Lenient;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** An instance's life, and what it reads. */
@RestController
@Lenient
@WhenServed
final class V2InstanceController {
  private final Consumers consumers;
  private final Topics topics;
  private final Instances instances;
  private final Requests requests;
  private final CalledUrls urls;
  private final RestV2Options settings;

  V2InstanceController(
      Consumers consumers,
      Topics topics,
      Instances instances,
      Requests requests,
      CalledUrls urls,
      RestV2Options settings) {
    this.consumers = consumers;
    this.topics = topics;
    this.instances = instances;
    this.requests = requests;
    this.urls = urls;
    this.settings = settings;
  }

  record Created(@JsonProperty("instance_id") String name, @JsonProperty("base_uri") String url) {}

  record Subscription(
      @Nullable List<String> topics, @JsonProperty("topic_pattern") @Nullable String pattern) {
    Interest toInterest() {
      if (pattern != null && Fields.isGiven(topics)) {
        throw ErrorCode.SUBSCRIPTION_CONFLICT.because(
            "topics and topic_pattern exclude each other. Send only one of them.");
      }
      if (pattern != null) {
        return new Interest.Matching(pattern);
      }
      if (topics == null) {
        throw ErrorCode.INVALID_REQUEST.because("Send topics or topic_pattern.").at("topics");
      }
      return topics.isEmpty()
          ? new Interest.Nothing()
          : new Interest.Named(
              topics.stream().distinct().map(name -> Names.check("topics", name)).toList());
    }
  }

  @PostMapping("/consumers/{group}")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> create(
      @PathVariable String group, HttpServletRequest request) {
    Options options;
    try (Body body = requests.receive(request)) {
      options = requests.parse(request, body, Options.class, Codes.BAD_OPTION);
    }
    V2Errors.speak(options.dialect(settings.dialect()), request);
    ConsumerOptions consumer =
        Requests.checked(Codes.BAD_OPTION, () -> options.toConsumer(group, settings));
    String url = urls.ofGroup(request, group);
    String name = Objects.requireNonNull(consumer.name());
    return Caller.of(request)
        .restrict(consumers)
        .create(consumer, new Interest.Nothing())
        .thenApply(view -> Replies.ok(new Created(name, url + "/instances/" + name)));
  }

  @DeleteMapping(Instance.PATH)
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> delete(HttpServletRequest request) {
    return Replies.noneAfter(instances.find(request).thenCompose(instances::delete));
  }

  @PostMapping(Instance.PATH + "/subscription")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> subscribe(HttpServletRequest request) {
    return Replies.noneAfter(
        instances
            .find(request, Subscription.class)
            .thenCompose(
                call ->
                    Requests.checkedCall(
                        Codes.UNPROCESSABLE,
                        () -> call.instance().subscribe(call.body().toInterest()))));
  }

  @GetMapping(Instance.PATH + "/subscription")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> subscription(HttpServletRequest request) {
    return instances
        .find(request)
        .thenCompose(
            instance ->
                topicsOf(instance.view().interest())
                    .thenApply(names -> subscriptionOf(instance, names)));
  }

  private static ResponseEntity<Object> subscriptionOf(Instance instance, List<String> topics) {
    var answer = new LinkedHashMap<String, Object>();
    answer.put("topics", topics);
    if (instance.speaksStrimzi()) {
      var byTopic = new TreeMap<String, List<Integer>>();
      for (TopicPartition held : instance.assignment()) {
        byTopic.computeIfAbsent(held.topic(), topic -> new ArrayList<>()).add(held.partition());
      }
      answer.put(
          "partitions",
          byTopic.entrySet().stream().map(each -> Map.of(each.getKey(), each.getValue())).toList());
    }
    return Replies.ok(answer);
  }

  @DeleteMapping(Instance.PATH + "/subscription")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> unsubscribe(HttpServletRequest request) {
    return Replies.noneAfter(
        instances
            .find(request)
            .thenCompose(instance -> instance.subscribe(new Interest.Nothing())));
  }

  @PostMapping(Instance.PATH + "/assignments")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> assign(HttpServletRequest request) {
    return Replies.noneAfter(
        instances
            .find(request, Partitions.class)
            .thenCompose(
                call ->
                    call.instance()
                        .consumers()
                        .assign(call.instance().id(), call.body().required())));
  }

  @GetMapping(Instance.PATH + "/assignments")
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResponseEntity<Object>> assignment(HttpServletRequest request) {
    return instances
        .find(request)
        .thenApply(instance -> Replies.ok(new Partitions(instance.assignedOrAwaited())));
  }

  private CompletableFuture<List<String>> topicsOf(Interest interest) {
    if (interest instanceof Interest.Matching matching) {
      var pattern = com.google.re2j.Pattern.compile(matching.pattern());
      return topics
          .list(
              null,
              Integer.MAX_VALUE,
              name -> matching.within().contains(name) && pattern.matches(name))
          .thenApply(all -> all.map(Topic::name).items());
    }
    return completedFuture(interest instanceof Interest.Named named ? named.topics() : List.of());
  }
}
