package dev.sluice.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.ProcessSignal;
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
final class ShutdownScenario implements BenchScenario {
  private static final String QUIET = "shutdown-quiet";
  private static final String BUSY = "shutdown-busy";
  private static final String FULL = "shutdown-full";
  private static final int WRITERS = 4;
  private static final Duration RETRY_PAUSE = Duration.ofMillis(10);
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  @Override
  public String name() {
    return "shutdown";
  }

  @Override
  public void measure(BenchHarness harness) {
    record(harness, "shutdown", stopUnderLoad(harness, embedded(harness), () -> {}));
    if (!harness.options().smoke) {
      record(
          harness, "shutdown, stalled clients", stopWithStalledClients(harness, embedded(harness)));
      record(harness, "shutdown, 10,000 reads waiting", stopWithWaitingReads(embedded(harness)));
    }
    harness.stopServers();
  }

  /** A smoke run leaves this out, since it is mostly waiting for timeouts. */
  @Override
  public void measureKafka(BenchHarness harness) {
    if (harness.options().smoke) {
      return;
    }
    var pair = new BenchReplicaPair(harness);
    BenchServer first = withTopics(pair.start(0));
    BenchServer second = pair.start(1);
    long broker = harness.kafka().jvm().pid();
    measureTakeovers(harness, first, second);
    record(harness, "outage noticed", noticeOutage(first, broker));
    awaitReadiness(first, 200);
    awaitReadiness(second, 200);
    record(harness, "gateway shutdown", stopUnderLoad(harness, first, () -> {}));
    Runnable freeze = () -> ProcessSignal.STOP.sendTo(broker);
    record(harness, "gateway shutdown, broker paused", stopUnderLoad(harness, second, freeze));
    harness.stopServers();
  }

  private static void record(BenchHarness harness, String figure, double millis) {
    harness.measuredRun().record(figure, "ms", millis);
  }

  private static BenchServer embedded(BenchHarness harness) {
    return withTopics(harness.freshSluice(BenchHarness.HEAP));
  }

  private static BenchServer withTopics(BenchServer server) {
    List.of(QUIET, BUSY, FULL).forEach(topic -> server.createTopic(topic, 1));
    return server;
  }

  /** Stops a server on which 200 polls wait and four clients write, right after a last step. */
  private static double stopUnderLoad(BenchHarness harness, BenchServer server, Runnable lastStep) {
    int polls = harness.options().size(200, 10);
    try (var idle = new IdleClients(server)) {
      for (int i = 0; i < polls; i++) {
        idle.add(connection -> connection.send(IdleClients.poll(connection, QUIET)));
      }
      idle.awaitWaiting(polls);
      var written = new AtomicLong();
      var writers =
          CompletableFuture.runAsync(() -> LoadThreads.all(WRITERS, i -> write(server, written)));
      Awaitility.await().atMost(TIMEOUT).until(() -> written.get() >= polls);
      lastStep.run();
      double millis = server.shutdownMillis();
      writers.join();
      assertThat(idle.statuses()).as("what the waiting polls got").containsOnly(503);
      return millis;
    }
  }

  /** Writes a record at a time, until the server refuses or hangs up. */
  private static void write(BenchServer server, AtomicLong written) {
    BenchRequest request = Payloads.oneRecord(BUSY);
    try (BenchConnection connection = server.connect()) {
      for (connection.send(request); connection.receive() == 200; connection.send(request)) {
        written.incrementAndGet();
      }
    } catch (UncheckedIOException hungUp) {
      // A connection that is between requests is closed without an answer.
    }
  }

  /** One client stops within its body, and one reads none of an answer that no socket can hold. */
  private static double stopWithStalledClients(BenchHarness harness, BenchServer server) {
    String body = Payloads.body(0, 15_000, 1000);
    server.call("POST", Payloads.path(FULL), body);
    try (var stalled = new IdleClients(server)) {
      stalled.send(IdleClients.unfinished(BenchRequest.post(Payloads.path(FULL), body)));
      stalled.send(IdleClients.read(FULL));
      return stopUnderLoad(harness, server, () -> {});
    }
  }

  private static double stopWithWaitingReads(BenchServer server) {
    int reads = 10_000;
    try (var idle = new IdleClients(server)) {
      Collections.nCopies(reads, IdleClients.read(QUIET)).forEach(idle::send);
      idle.awaitWaiting(reads);
      server.jvm().awaitIdle();
      return server.shutdownMillis();
    }
  }

  /**
   * Pauses the owner of a consumer's group, and polls through the other replica until the consumer
   * is rewound, which shows that the group has moved. The next run pauses the new owner.
   */
  private static void measureTakeovers(
      BenchHarness harness, BenchServer first, BenchServer second) {
    String options = "{\"group\":\"takeover\",\"partitions\":[{\"topic\":\"%s\",\"partition\":0}]}";
    JsonNode created = first.call("POST", "/v1/consumers", options.formatted(QUIET));
    String poll = "/v1/consumers/" + created.get("id").asString() + "/poll";
    var ownerFirst = new ArrayList<>(List.of(first, second));
    harness.repeat(
        run -> {
          BenchServer other = ownerFirst.get(1);
          long owner = ownerFirst.get(0).jvm().pid();
          // This replica has just been woken, and is refused until it knows of the last takeover.
          repeatUntil(other, BenchRequest.post(poll, "{\"waitMs\":0}"), 200);
          JsonNode cursor = other.call("POST", poll, "{\"waitMs\":0}").get("cursor");
          BenchRequest request =
              BenchRequest.post(poll, "{\"cursor\":%s,\"waitMs\":0}".formatted(cursor));
          ProcessSignal.STOP.sendTo(owner);
          try {
            TimedResponse served = repeatUntil(other, request, 200);
            assertThat(served.body().path("rewound").asBoolean()).as("the group moved").isTrue();
            run.record("paused owner replaced", "ms", served.afterMillis());
          } finally {
            ProcessSignal.CONT.sendTo(owner);
          }
          Collections.reverse(ownerFirst);
        });
  }

  private static double noticeOutage(BenchServer gateway, long broker) {
    ProcessSignal.STOP.sendTo(broker);
    try {
      return awaitReadiness(gateway, 503).afterMillis();
    } finally {
      ProcessSignal.CONT.sendTo(broker);
    }
  }

  private static TimedResponse awaitReadiness(BenchServer gateway, int status) {
    return repeatUntil(gateway, BenchRequest.of("GET", "/actuator/health/readiness", ""), status);
  }

  private record TimedResponse(double afterMillis, JsonNode body) {}

  /** Each attempt has a new connection, since the server closes one after a 503. */
  private static TimedResponse repeatUntil(BenchServer server, BenchRequest request, int status) {
    long start = System.nanoTime();
    for (BooleanSupplier inTime = LoadThreads.during(TIMEOUT); inTime.getAsBoolean(); ) {
      try (BenchConnection client = server.connect()) {
        client.send(request);
        if (client.receive() == status) {
          return new TimedResponse((System.nanoTime() - start) / 1e6, client.json());
        }
      }
      LoadThreads.pause(RETRY_PAUSE);
    }
    throw new AssertionError("No answer had the status " + status + " within " + TIMEOUT);
  }
}
