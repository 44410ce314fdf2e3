package dev.sluice.endurance;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.process.ServerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/**
 * A steady load on the jar, through one topic under {@code retention.bytes} and one that is
 * compacted and compressed. It fails unless every {@link SoakResource} stays flat.
 */
public final class SoakRun {
  private static final int SAMPLES = 30;
  private static final int RECORDS_IN_REQUEST = 500;
  private static final Duration PAUSE = Duration.ofMillis(25);

  private final ServerProcess server;
  private final TestClient http;
  private final AtomicLong sentBytes = new AtomicLong();
  private final AtomicLong received = new AtomicLong();
  private final Map<SoakResource, List<Long>> samples = new EnumMap<>(SoakResource.class);

  private SoakRun(ServerProcess server) {
    this.server = server;
    this.http = server.client();
  }

  /** Takes the number of minutes. */
  public static void main(String[] args) throws Exception {
    Path folder = Files.createTempDirectory(Path.of("target"), "soak-");
    String heap = SoakResource.HEAP_MIB + "m";
    boolean flat;
    try (var server = new ServerProcess(folder)) {
      server
          .jvmOptions("-Xms" + heap, "-Xmx" + heap, "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC")
          .settings("sluice.storage.checkpoint-size=8MB", "sluice.storage.cleanup-interval=1s")
          .start();
      flat =
          new SoakRun(server)
              .run(folder.resolve("data"), Duration.ofMinutes(Long.parseLong(args[0])));
    } finally {
      FileSystemUtils.deleteRecursively(folder);
    }
    System.exit(flat ? 0 : 1);
  }

  private boolean run(Path data, Duration length) throws Exception {
    ScheduledExecutorService clients = Executors.newScheduledThreadPool(3);
    try {
      List<Future<?>> load = startLoad(clients);
      System.out.println(row("seconds", "sent MiB", SoakResource::heading));
      Instant start = Instant.now();
      for (int sample = 1; sample <= SAMPLES; sample++) {
        Instant due = start.plus(length.multipliedBy(sample).dividedBy(SAMPLES));
        Thread.sleep(Math.max(0, Duration.between(Instant.now(), due).toMillis()));
        for (Future<?> client : load) {
          if (client.isDone()) {
            client.get(); // Only a failure ends one.
          }
        }
        for (SoakResource resource : SoakResource.values()) {
          samples
              .computeIfAbsent(resource, key -> new ArrayList<>())
              .add(resource.read(server.pid(), data));
        }
        int last = sample - 1;
        System.out.println(
            row(
                Duration.between(start, Instant.now()).toSeconds(),
                sentBytes.get() >> 20,
                resource -> samples.get(resource).get(last)));
      }
    } finally {
      clients.shutdownNow();
    }
    return judge();
  }

  private List<Future<?>> startLoad(ScheduledExecutorService clients) {
    http.post(
            "/v1/topics",
            "{'name':'kept','partitions':4,'config':{'retention.bytes':'4194304','segment.bytes':'524288'}}")
        .expect(201);
    http.post(
            "/v1/topics",
            "{'name':'latest','config':{'cleanup.policy':'compact','compression.type':'zstd','segment.bytes':'524288'}}")
        .expect(201);
    TestConsumer consumer = http.consumer("{'group':'readers','topics':['kept','latest']}");
    var random = new Random(1);
    return Stream.<Runnable>of(
            () -> produce("kept", random), () -> produce("latest", random), () -> consume(consumer))
        .<Future<?>>map(
            step ->
                clients.scheduleWithFixedDelay(step, 0, PAUSE.toMillis(), TimeUnit.MILLISECONDS))
        .toList();
  }

  private void produce(String topic, Random random) {
    var lines = new StringBuilder();
    for (int i = 0; i < RECORDS_IN_REQUEST; i++) {
      lines
          .append("{\"id\":")
          .append(random.nextInt(10_000))
          .append(",\"n\":")
          .append(random.nextLong());
      lines.append(",\"text\":\"").append("x".repeat(60)).append("\"}\n");
    }
    byte[] body = lines.toString().getBytes(UTF_8);
    http.postBytes("/v1/topics/" + topic + "/raw?split=lines&keyPointer=/id", body).expect(200);
    sentBytes.addAndGet(body.length);
  }

  private void consume(TestConsumer consumer) {
    received.addAndGet(consumer.poll(10_000).at("/records").size());
    consumer.commit();
  }

  private boolean judge() {
    System.out.println(
        row(
            "rise",
            "",
            resource -> "%+.1f%%".formatted(100 * SoakResource.rise(samples.get(resource)))));
    System.out.printf("The consumer received %,d records.%n", received.get());
    if (sentBytes.get() >> 10 < 2 * Collections.max(samples.get(SoakResource.DISK))) {
      System.out.println(
          "Less than twice the disk's peak was sent, which shows nothing. Run for longer.");
      return false;
    }
    List<String> rising =
        Stream.of(SoakResource.values())
            .filter(resource -> !SoakResource.isFlat(samples.get(resource)))
            .map(SoakResource::heading)
            .toList();
    System.out.println(
        rising.isEmpty() ? "All are flat." : "Not flat: " + String.join(", ", rising));
    return rising.isEmpty();
  }

  private static String row(Object first, Object second, Function<SoakResource, Object> cell) {
    return Stream.concat(Stream.of(first, second), Stream.of(SoakResource.values()).map(cell))
        .map("%12s"::formatted)
        .collect(Collectors.joining());
  }
}
