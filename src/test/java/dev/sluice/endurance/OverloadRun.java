package dev.sluice.endurance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.client.MetricsScrape;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.process.ServerProcess;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import org.awaitility.Awaitility;
import org.springframework.util.FileSystemUtils;

/**
 * Stalls the jar's syncs under waiting commits and slow uploads. It fails unless liveness, metrics
 * and reads answer within a second throughout, and all recovers once the syncs return.
 */
public final class OverloadRun {
  private static final int COMMITS = 2_000;
  private static final int UPLOADS = 5_000;
  private static final int CONSUMERS = 100;
  private static final int BYTES_PER_SECOND = 1_000;
  private static final int UPLOAD_BYTES = 1_000_000;
  private static final Duration PROBING = Duration.ofSeconds(8);
  private static final Duration LONGEST_ANSWER = Duration.ofSeconds(1);
  private static final List<String> PROBES =
      List.of(
          "/actuator/health/liveness",
          "/actuator/prometheus",
          "/v1/topics/orders/partitions/0/records");

  private final ServerProcess server;
  private final TestClient http;
  private final Path stalled;
  private final List<Socket> uploads = new CopyOnWriteArrayList<>();
  private final List<Socket> commits = new ArrayList<>();
  private final List<String> consumers = new ArrayList<>();

  private OverloadRun(ServerProcess server, Path stalled) {
    this.server = server;
    this.http = server.client();
    this.stalled = stalled;
  }

  /** The argument is a library that holds every sync while the file in STALL_FILE exists. */
  public static void main(String[] args) throws IOException {
    Path folder = Files.createTempDirectory("sluice-overload-");
    Path stalled = folder.resolve("stalled");
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    try (ServerProcess server =
        new ServerProcess(folder)
            .jvmOptions("-Xmx2g", "-XX:+ExitOnOutOfMemoryError")
            .variable("LD_PRELOAD", args[0])
            .variable("STALL_FILE", stalled.toString())
            .start()) {
      new OverloadRun(server, stalled).run(timer);
    } finally {
      timer.shutdownNow();
      FileSystemUtils.deleteRecursively(folder);
    }
  }

  private void run(ScheduledExecutorService timer) throws IOException {
    http.createTopic("orders", 1);
    http.createTopic("uploads", 1);
    http.fill("orders", 0, 0, COMMITS);
    for (int i = 0; i < CONSUMERS; i++) {
      consumers.add(
          http.consumer("{'group':'g%s','topics':['orders'],'sessionTimeoutMs':600000}", i).path());
    }
    PROBES.forEach(http::get); // The first of each loads its classes.

    Files.createFile(stalled);
    var unused = timer.scheduleAtFixedRate(this::trickle, 0, 1, TimeUnit.SECONDS);
    for (int i = 0; i < UPLOADS; i++) {
      uploads.add(post("/v1/topics/uploads/raw", UPLOAD_BYTES, ""));
    }
    for (int i = 0; i < COMMITS; i++) {
      String body =
          TestJson.text("{'offsets':[{'topic':'orders','partition':0,'offset':%s}]}", i + 1);
      commits.add(post(consumers.get(i % CONSUMERS) + "/commit", body.length(), body));
    }
    Awaitility.await().until(() -> pending() == UPLOADS + COMMITS);
    probe();
    assertThat(pending()).as("all were still waiting").isEqualTo(UPLOADS + COMMITS);

    for (Socket commit : commits) {
      assertThat(commit.getInputStream().readAllBytes())
          .asString(UTF_8)
          .startsWith("HTTP/1.1 503")
          .contains("\"outcome\":\"unknown\"");
    }
    System.out.println("Every commit got 503 with its outcome at the deadline.");
    Files.delete(stalled);
    checkRecovery();
  }

  private void probe() {
    var longest = new TreeMap<String, Duration>();
    for (long end = System.nanoTime() + PROBING.toNanos(); System.nanoTime() < end; ) {
      for (String path : PROBES) {
        long start = System.nanoTime();
        http.send(http.request(path).timeout(Duration.ofSeconds(5))).expect(200);
        longest.merge(
            path,
            Duration.ofNanos(System.nanoTime() - start),
            BinaryOperator.maxBy(Comparator.naturalOrder()));
      }
    }
    longest.forEach(
        (path, took) -> System.out.printf("Slowest %s: %s ms%n", path, took.toMillis()));
    assertThat(longest.values()).allMatch(took -> took.compareTo(LONGEST_ANSWER) < 0);
  }

  private void checkRecovery() throws IOException {
    Awaitility.await()
        .untilAsserted(
            () -> http.postBytes("/v1/topics/uploads/raw", new byte[UPLOAD_BYTES]).expect(200));
    for (String consumer : consumers) {
      http.post(consumer + "/commit", "{'offsets':[{'topic':'orders','partition':0,'offset':7}]}")
          .expect(200);
    }
    http.get("/actuator/health/readiness").expect(200);
    for (Socket upload : uploads) {
      upload.close();
    }
    Awaitility.await().until(() -> pending() == 0);
    Awaitility.await()
        .until(() -> MetricsScrape.of(http).value("sluice_memory_used_bytes") < 4 << 20);
    assertThat(http.highWatermarks("uploads")).as("no broken upload is written").containsExactly(1);
    assertThat(server.output()).doesNotContain("ERROR");
    System.out.println("Writes resumed unaided, and the memory is back.");
  }

  private void trickle() {
    var bytes = new byte[BYTES_PER_SECOND];
    for (Socket upload : uploads) {
      try {
        upload.getOutputStream().write(bytes);
      } catch (IOException ended) {
        // The count of pending requests shows it, if it came too early.
      }
    }
  }

  private int pending() {
    return (int) MetricsScrape.of(http).value("sluice_pending_requests");
  }

  private Socket post(String path, int length, String body) throws IOException {
    var socket = new Socket(server.url().getHost(), server.url().getPort());
    socket.setSoTimeout(60_000);
    String head = "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %s\r\n\r\n";
    socket.getOutputStream().write((head.formatted(path, length) + body).getBytes(UTF_8));
    return socket;
  }
}
