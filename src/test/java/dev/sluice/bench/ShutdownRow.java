package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.behaviour.Signal;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.awaitility.Awaitility;
import tools.jackson.databind.JsonNode;

/**
 * The time from SIGTERM to the exit, once for each case since each takes a server. On Kafka it also
 * pauses a group's owner and then the broker, and times what a client sees of that.
 */
final class ShutdownRow implements Row {
  private static final String QUIET = "shutdown-quiet";
  private static final String BUSY = "shutdown-busy";
  private static final String FULL = "shutdown-full";
  private static final int WRITERS = 4;
  private static final Duration RETRY_PAUSE = Duration.ofMillis(10);
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @Override
  public String name() {
    return "shutdown";
  }

  @Override
  public void measure(Rig rig) {
    record(rig, "shutdown", stopUnderLoad(rig, embedded(rig), () -> {}));
    if (!rig.options().smoke) {
      record(rig, "shutdown, stalled clients", stopWithStalledClients(rig, embedded(rig)));
      record(rig, "shutdown, 10,000 reads waiting", stopWithWaitingReads(embedded(rig)));
    }
    rig.stopServers();
  }

  /** A smoke run leaves this out, since it is mostly waiting for timeouts. */
  @Override
  public void measureKafka(Rig rig) {
    if (rig.options().smoke) {
      return;
    }
    var pair = new GatewayPair(rig);
    SluiceServer first = withTopics(pair.start(0));
    SluiceServer second = pair.start(1);
    long broker = rig.kafka().jvm().pid();
    measureTakeovers(rig, first, second);
    record(rig, "outage noticed", noticeOutage(first, broker));
    awaitReadiness(first, 200);
    awaitReadiness(second, 200);
    record(rig, "gateway shutdown", stopUnderLoad(rig, first, () -> {}));
    Runnable freeze = () -> Signal.STOP.sendTo(broker);
    record(rig, "gateway shutdown, broker paused", stopUnderLoad(rig, second, freeze));
    rig.stopServers();
  }

  /** It has nothing to compare with. */
  @Override
  public List<Target> targets(Results results) {
    return List.of();
  }

  private static void record(Rig rig, String figure, double millis) {
    new Run(rig.options().runLength(), /* isWarmup= */ false, rig.results())
        .record(figure, "ms", millis);
  }

  private static SluiceServer embedded(Rig rig) {
    return withTopics(rig.freshSluice(Rig.HEAP));
  }

  private static SluiceServer withTopics(SluiceServer server) {
    List.of(QUIET, BUSY, FULL).forEach(topic -> server.createTopic(topic, 1));
    return server;
  }

  /** Stops a server on which 200 polls wait and four clients write, right after a last step. */
  private static double stopUnderLoad(Rig rig, SluiceServer server, Runnable lastStep) {
    int polls = rig.options().size(200, 10);
    try (var crowd = new Crowd(server)) {
      for (int i = 0; i < polls; i++) {
        crowd.add(connection -> connection.send(Crowd.poll(connection, QUIET)));
      }
      crowd.awaitWaiting(polls);
      var written = new AtomicLong();
      var writers =
          CompletableFuture.runAsync(() -> Threads.all(WRITERS, i -> write(server, written)));
      Awaitility.await().atMost(PATIENCE).until(() -> written.get() >= polls);
      lastStep.run();
      double millis = server.shutdownMillis();
      writers.join();
      assertThat(crowd.statuses()).as("what the waiting polls got").containsOnly(503);
      return millis;
    }
  }

  /** Writes a record at a time, until the server refuses or hangs up. */
  private static void write(SluiceServer server, AtomicLong written) {
    Request request = Request.post(Payloads.path(BUSY), Payloads.body(0, 1, Payloads.VALUE_BYTES));
    try (Connection connection = server.connect()) {
      for (connection.send(request); connection.receive() == 200; connection.send(request)) {
        written.incrementAndGet();
      }
    } catch (UncheckedIOException hungUp) {
      // A connection that is between requests is closed without an answer.
    }
  }

  /** One client stops within its body, and one reads none of an answer that no socket can hold. */
  private static double stopWithStalledClients(Rig rig, SluiceServer server) {
    String body = Payloads.body(0, 15_000, 1000);
    server.call("POST", Payloads.path(FULL), body);
    try (var stalled = new Crowd(server)) {
      stalled.send(Crowd.unfinished(Request.post(Payloads.path(FULL), body)));
      stalled.send(Crowd.read(FULL));
      return stopUnderLoad(rig, server, () -> {});
    }
  }

  private static double stopWithWaitingReads(SluiceServer server) {
    int reads = 10_000;
    try (var crowd = new Crowd(server)) {
      Collections.nCopies(reads, Crowd.read(QUIET)).forEach(crowd::send);
      crowd.awaitWaiting(reads);
      server.jvm().settle();
      return server.shutdownMillis();
    }
  }

  /**
   * Pauses the owner of a consumer's group, and polls through the other replica until the consumer
   * is rewound, which shows that the group has moved. The next run pauses the new owner.
   */
  private static void measureTakeovers(Rig rig, SluiceServer first, SluiceServer second) {
    String options = "{\"group\":\"takeover\",\"partitions\":[{\"topic\":\"%s\",\"partition\":0}]}";
    JsonNode created = first.call("POST", "/v1/consumers", options.formatted(QUIET));
    String poll = "/v1/consumers/" + created.get("id").asString() + "/poll";
    var ownerFirst = new ArrayList<>(List.of(first, second));
    rig.repeat(
        run -> {
          SluiceServer other = ownerFirst.get(1);
          long owner = ownerFirst.get(0).jvm().pid();
          // The first poll may still be told of the last takeover.
          other.call("POST", poll, "{\"waitMs\":0}");
          JsonNode cursor = other.call("POST", poll, "{\"waitMs\":0}").get("cursor");
          Request request = Request.post(poll, "{\"cursor\":%s,\"waitMs\":0}".formatted(cursor));
          Signal.STOP.sendTo(owner);
          try {
            Answer served = repeatUntil(other, request, 200);
            assertThat(served.body().path("rewound").asBoolean()).as("the group moved").isTrue();
            run.record("paused owner replaced", "ms", served.afterMillis());
          } finally {
            Signal.CONT.sendTo(owner);
          }
          Collections.reverse(ownerFirst);
        });
  }

  private static double noticeOutage(SluiceServer gateway, long broker) {
    Signal.STOP.sendTo(broker);
    try {
      return awaitReadiness(gateway, 503).afterMillis();
    } finally {
      Signal.CONT.sendTo(broker);
    }
  }

  private static Answer awaitReadiness(SluiceServer gateway, int status) {
    return repeatUntil(gateway, Request.of("GET", "/actuator/health/readiness", ""), status);
  }

  private record Answer(double afterMillis, JsonNode body) {}

  /** Each attempt has a new connection, since the server closes one after a 503. */
  private static Answer repeatUntil(SluiceServer server, Request request, int status) {
    long start = System.nanoTime();
    for (BooleanSupplier patient = Threads.during(PATIENCE); patient.getAsBoolean(); ) {
      try (Connection client = server.connect()) {
        client.send(request);
        if (client.receive() == status) {
          return new Answer((System.nanoTime() - start) / 1e6, client.json());
        }
      }
      Threads.pause(RETRY_PAUSE);
    }
    throw new AssertionError("No answer had the status " + status + " within " + PATIENCE);
  }
}
