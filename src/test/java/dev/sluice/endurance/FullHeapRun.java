package dev.sluice.endurance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.bench.JvmProbe;
import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/**
 * Fills the jar with one kind of state until it is refused, and kills it with -9. It must start
 * again on the same heap, with all of that state, and serve. Each run also compares what the state
 * was charged with what it adds to the live heap.
 */
public final class FullHeapRun {
  private static final int CLIENTS = 8;
  private static final double MIB = 1 << 20;

  /** What a server loads and caches once it has had requests. */
  private static final int WARM_UP_MIB = 6;

  private FullHeapRun() {}

  /** Takes heaps in MiB, and then any kinds, each with commas between. */
  public static void main(String[] args) throws IOException {
    List<HeapFiller> kinds =
        args.length < 2
            ? List.of(HeapFiller.values())
            : Stream.of(args[1].toUpperCase(Locale.ROOT).split(","))
                .map(HeapFiller::valueOf)
                .toList();
    for (String heap : args[0].split(",", -1)) {
      for (HeapFiller kind : kinds) {
        Path folder = Files.createTempDirectory(Path.of("target"), "full-heap-");
        try (var server = new ServerProcess(folder)) {
          System.out.printf("%s MiB, %s: %s%n", heap, kind, run(server, heap, kind));
        }
        FileSystemUtils.deleteRecursively(folder);
      }
    }
  }

  /** Sends requests side by side until one is refused for the heap. Returns how many were not. */
  static int fill(IntFunction<TestResponse> request) {
    var next = new AtomicInteger();
    var accepted = new AtomicInteger();
    Runnable client =
        () -> {
          TestResponse reply = request.apply(next.getAndIncrement());
          for (; reply.status() < 300; reply = request.apply(next.getAndIncrement())) {
            accepted.incrementAndGet();
          }
          reply.refused(422, "limit-exceeded").saying("The heap has no room");
        };
    Stream.generate(() -> CompletableFuture.runAsync(client, task -> new Thread(task).start()))
        .limit(CLIENTS)
        .toList()
        .forEach(CompletableFuture::join);
    return accepted.get();
  }

  private static String run(ServerProcess server, String heap, HeapFiller kind) {
    server
        .jvmOptions(
            "-Xmx" + heap + "m",
            "-XX:+UseG1GC",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:TieredStopAtLevel=1")
        .settings(
            "sluice.storage.checkpoint-interval=1h", // So that there is a journal to replay.
            "sluice.metrics.max-groups=1",
            "sluice.limits.partitions=1000000",
            "sluice.limits.consumers=1000000",
            "sluice.limits.groups=1000000",
            "sluice.limits.producers=1000000");
    TestClient http = server.start().client();
    http.createTopic("main", HeapFiller.PARTITIONS_OF_MAIN);
    http.createTopic("probe", 1);
    String probe =
        http.post(
                "/v1/consumers",
                "{'group':'probe','topics':['probe'],'sessionTimeoutMs':1800000,'maxPollIntervalMs':1800000}")
            .expect(201)
            .at("/id")
            .stringValue();
    double chargedBefore = charged(http);
    double liveBefore = live(server);

    kind.prepare(http);
    int accepted = fill(n -> kind.add(http, n));
    double charged = charged(http) - chargedBefore;
    double live = live(server) - liveBefore;

    server.killAndRestart();
    double chargedAgain = charged(http) - chargedBefore;
    double liveAgain = live(server) - liveBefore;
    checkServes(http, "/v1/consumers/" + probe);

    String figures =
        String.format(
            Locale.ROOT,
            "%s requests; charged %.1f MiB, live %.1f; after kill -9 charged %.1f, live %.1f",
            accepted,
            charged,
            live,
            chargedAgain,
            liveAgain);
    assertThat(chargedAgain).as("All came back: %s", figures).isGreaterThan(0.98 * charged);
    assertThat(live).as(figures).isLessThan(charged + WARM_UP_MIB);
    assertThat(liveAgain).as(figures).isLessThan(chargedAgain + WARM_UP_MIB);
    return figures;
  }

  private static void checkServes(TestClient http, String consumer) {
    http.get("/actuator/health/readiness").expect(200);
    http.produce("probe", "{'value':7}").expect(200);
    String cursor = http.get(consumer).expect(200).cursor();
    TestResponse polled =
        http.post(consumer + "/poll", "{'cursor':'%s'}", cursor).has("/records/0/value", "7");
    http.post(consumer + "/commit", "{'cursor':'%s'}", polled.cursor()).expect(200);
    http.get("/v1/groups/probe").has("/lag", "0");
  }

  private static double charged(TestClient http) {
    return MetricsScrape.of(http).value("sluice_memory_state_bytes") / MIB;
  }

  private static double live(ServerProcess server) {
    return new JvmProbe(server.pid()).liveBytes() / MIB;
  }
}
