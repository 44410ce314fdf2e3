package dev.sluice.http.v2;

import static dev.sluice.security.Right.CONSUME;
import static dev.sluice.security.Right.GROUP;

import dev.sluice.engine.Consumers.Delivery;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Fetch;
import dev.sluice.engine.Interest;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Place;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Slice;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Topics;
import dev.sluice.http.body.Bodies;
import dev.sluice.http.json.JsonOutput;
import dev.sluice.http.read.Answers;
import dev.sluice.http.read.RecordWriter;
import dev.sluice.http.request.Lenient;
import dev.sluice.http.request.Numbers;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import org.springframework.http.HttpHeaders;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** The routes that return records. */
@RestController
@Lenient
@WhenServed
final class V2PollController {
  private static final int DEFAULT_MAX_BYTES = 1 << 20;

  private final Instances instances;
  private final Topics topics;
  private final Reads reads;
  private final Bodies bodies;
  private final Answers answers;
  private final Limits limits;

  V2PollController(
      Instances instances,
      Topics topics,
      Reads reads,
      Bodies bodies,
      Answers answers,
      Limits limits) {
    this.instances = instances;
    this.topics = topics;
    this.reads = reads;
    this.bodies = bodies;
    this.answers = answers;
    this.limits = limits;
  }

  @GetMapping(Instance.PATH + "/records")
  @Needs(value = GROUP, on = "group")
  void poll(HttpServletRequest request, HttpServletResponse response) throws IOException {
    Instance instance = findPolled(request, response);
    deliver(
        instance,
        fetch(request, instance.embedding(), instance.options().waitMs()),
        request,
        response);
  }

  /** Version 1 has no subscriptions: the first poll of a topic stands for one. */
  @GetMapping(Instance.PATH + "/topics/{topic}")
  @Needs(value = GROUP, on = "group")
  void pollTopic(
      @PathVariable String topic, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Caller.of(request).require(CONSUME, topic);
    Instance instance = findPolled(request, response);
    Fetch fetch = fetch(request, instance.embedding(), instance.options().waitMs());
    var wanted = new Interest.Named(List.of(Requests.topic(topic)));
    if (instance.view().interest() instanceof Interest.Nothing) {
      topics.get(topic); // Unlike a subscription, it needs the topic to exist.
      instance.consumers().subscribe(instance.id(), wanted);
    } else if (!instance.view().interest().equals(wanted)) {
      throw ErrorCode.SUBSCRIPTION_CONFLICT.because(
          "The instance already reads something else. Create one for each topic.");
    }
    deliver(instance, fetch, request, response);
  }

  @GetMapping("/topics/{topic}/partitions/{partition}/records")
  @Needs(value = CONSUME, on = "topic")
  void read(
      @PathVariable String topic,
      @PathVariable String partition,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException {
    TopicPartition source = Requests.partition(topic, partition);
    Embedding embedding = Negotiation.ofRead(request);
    long offset = number(request, "offset");
    Place from = offset < 0 ? new Place.Earliest() : new Place.Offset(offset);
    Fetch wanted = fetch(request, embedding, 0);
    answers.send(
        request,
        response,
        wanted,
        (fetch, resume) -> {
          CompletableFuture<Slice> read = reads.read(source, from, fetch, resume);
          return cancelling(read, read.thenApply(wanted.screen()).thenApply(List::of));
        },
        slices -> slices.get(0).count() == 0,
        new Records(embedding, limits));
  }

  /** A poll is a GET that moves a position, so only a client that wants the records may make it. */
  private Instance findPolled(HttpServletRequest request, HttpServletResponse response) {
    if (request.getMethod().equals("HEAD")) {
      response.setHeader(HttpHeaders.ALLOW, "GET");
      throw ErrorCode.METHOD_NOT_ALLOWED.because("A HEAD would drop the records. Use GET.");
    }
    String site = request.getHeader("Sec-Fetch-Site");
    if (site != null && site.endsWith("-site") && request.getHeader(HttpHeaders.ORIGIN) == null) {
      throw ErrorCode.FORBIDDEN.because(
          "A link or an image on another site cannot poll. Use fetch from an allowed origin.");
    }
    response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
    bodies.readRaw(request).close(); // Some send {}, behind which a closed connection would hide.
    Instance instance = instances.find(request);
    Negotiation.requireAccepts(request, instance.embedding());
    return instance;
  }

  private void deliver(
      Instance instance, Fetch wanted, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    answers.send(
        request,
        response,
        wanted,
        (fetch, resume) -> {
          CompletableFuture<Delivery> poll =
              instance.consumers().poll(instance.id(), null, fetch.asTentative(), resume);
          return cancelling(
              poll,
              poll.thenApply(Optional::of).exceptionally(V2PollController::emptyIfSuperseded));
        },
        delivery -> delivery.map(Delivery::slices).orElse(List.of()).isEmpty(),
        new Deliveries(instance, new Records(instance.embedding(), limits)));
  }

  /** The protocol's servers cut what is too large down to their limits, so this does too. */
  private Fetch fetch(HttpServletRequest request, Embedding embedding, int defaultWaitMs) {
    long bytes = number(request, "max_bytes");
    long waitMs = number(request, "timeout");
    return new Fetch(
        limits.records(),
        (int) Math.min(limits.responseSize(), bytes > 0 ? bytes : DEFAULT_MAX_BYTES),
        (int) Math.min(limits.waitMs(), waitMs >= 0 ? waitMs : defaultWaitMs),
        new Screen(embedding, limits));
  }

  /** Clients send -1 for a number that they leave open, and an absent one is the same. */
  private static long number(HttpServletRequest request, String name) {
    String text = request.getParameter(name);
    return text == null ? -1 : Numbers.parseLong(name, text, -1, Long.MAX_VALUE);
  }

  private static Optional<Delivery> emptyIfSuperseded(Throwable failure) {
    if (failure.getCause() instanceof SluiceException e && e.code() == ErrorCode.POLL_SUPERSEDED) {
      return Optional.empty();
    }
    throw failure instanceof CompletionException wrapped
        ? wrapped
        : new CompletionException(failure);
  }

  /** Cancelling a derived future would not end the engine's wait. */
  private static <T> CompletableFuture<T> cancelling(
      CompletableFuture<?> source, CompletableFuture<T> derived) {
    var unused = derived.whenComplete((value, failure) -> source.cancel(false));
    return derived;
  }

  private record Records(Embedding embedding, Limits limits)
      implements Answers.Renderer<List<Slice>> {
    @Override
    public void render(List<Slice> slices, JsonOutput out) throws IOException {
      new RecordWriter(out, RecordWriter.Style.screenedFor(embedding.format), limits)
          .writeList(slices);
    }

    @Override
    public String contentType() {
      return embedding.mediaType;
    }
  }

  private record Deliveries(Instance instance, Records records)
      implements Answers.OnceOnly<Optional<Delivery>> {
    @Override
    public void render(Optional<Delivery> delivery, JsonOutput out) throws IOException {
      records.render(delivery.map(Delivery::slices).orElse(List.of()), out);
      // The closing bracket is still in the buffer, so the client cannot have called again on it.
      tell(delivery, instance.consumers()::markSent);
    }

    @Override
    public String contentType() {
      return records.contentType();
    }

    @Override
    public void takeBack(Optional<Delivery> delivery) {
      tell(delivery, instance.consumers()::takeBack);
    }

    private void tell(Optional<Delivery> delivery, BiConsumer<String, String> withIdAndCursor) {
      try {
        delivery.ifPresent(each -> withIdAndCursor.accept(instance.id(), each.cursor()));
      } catch (SluiceException gone) {
        // The instance has ended or moved, and whoever goes on starts from its commits.
      }
    }
  }
}
