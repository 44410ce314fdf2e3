package dev.sluice.bench;

import dev.sluice.testkit.TestCertificate;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The live heap that one more client takes, connection included, against what the pool charges for
 * it. A first set of clients uses up what Tomcat keeps ready, and the figures are what a second one
 * adds.
 */
final class ClientMemoryScenario implements BenchScenario {
  private static final String QUIET = "quiet";
  private static final String FULL = "full";
  private static final String PLAIN = "";
  private static final String TLS = ", TLS";
  private static final String LIVE = ", live";
  private static final String CHARGED = ", charged";
  private static final int MOST_STREAMED_PARTITIONS = 100;
  private static final int BODY_BYTES = 1 << 20;

  /** What a client is doing. All but the first have had a large answer, as a consumer has. */
  private enum ClientActivity {
    NEW("new connection", false),
    USED("used connection", false),
    POLL("waiting poll", true),
    READ("waiting read", true),
    STREAM("stream", true),
    WIDE_STREAM("stream of 100 partitions", true),
    HEADERS("unfinished headers", false),
    BODY("unfinished 1 MiB body", false);

    private final String label;
    private final boolean waits;

    ClientActivity(String label, boolean waits) {
      this.label = label;
      this.waits = waits;
    }
  }

  @Override
  public String name() {
    return "memory";
  }

  @Override
  public void measure(BenchHarness harness) {
    if (!harness.options().smoke) {
      measure(harness, harness.freshSluice(BenchHarness.HEAP), PLAIN);
    }
    harness.stopServers();
    TestCertificate certificate = certificate(harness);
    BenchServer secure = harness.startServer("tls", 0, certificate.settings().toList());
    measure(harness, secure.overTls(certificate.context()), TLS);
    harness.stopServers();
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    return Stream.of(ClientActivity.values())
        .flatMap(kind -> Stream.of(kind.label + PLAIN, kind.label + TLS))
        .filter(figure -> results.has(figure + LIVE))
        .map(
            figure ->
                PerformanceTarget.atMost(
                    "Heap at worst: " + figure,
                    results.bar(figure + LIVE, "Live"),
                    results.bar(figure + CHARGED, "Charged"),
                    1.0))
        .max(Comparator.comparingDouble(PerformanceTarget::ratio))
        .stream()
        .toList();
  }

  private static void measure(BenchHarness harness, BenchServer server, String transport) {
    server.createTopic(FULL, 1);
    server.call("POST", Payloads.path(FULL), Payloads.body(0, 32, 1000));
    BenchRun run = harness.measuredRun();
    for (ClientActivity kind :
        harness.options().smoke ? List.of(ClientActivity.POLL) : List.of(ClientActivity.values())) {
      // More than Tomcat's 200 spare requests and the 256 wide buffers.  A body takes 1 MiB.
      int clients = kind == ClientActivity.BODY ? 50 : harness.options().size(300, 10);
      server.createTopic(QUIET, kind == ClientActivity.WIDE_STREAM ? MOST_STREAMED_PARTITIONS : 1);
      try (var idle = new IdleClients(server)) {
        List<BenchRequest> requests = requests(server, kind, 2 * clients);
        HeapUsage before = grow(server, idle, kind, requests.subList(0, clients), clients);
        HeapUsage after =
            grow(server, idle, kind, requests.subList(clients, 2 * clients), 2 * clients);
        String figure = kind.label + transport;
        run.record(figure + LIVE, "KiB", (after.live() - before.live()) / 1024 / clients);
        run.record(figure + CHARGED, "KiB", (after.charged() - before.charged()) / 1024 / clients);
        if (kind == ClientActivity.POLL) { // A poll would outlive its topic.
          server.call("POST", Payloads.path(QUIET), Payloads.body(0, 1, Payloads.VALUE_BYTES));
          idle.awaitWaiting(0);
        }
        server.deleteTopic(QUIET);
        idle.awaitWaiting(0);
      }
    }
  }

  private record HeapUsage(double live, double charged) {}

  private static HeapUsage grow(
      BenchServer server,
      IdleClients idle,
      ClientActivity kind,
      List<BenchRequest> requests,
      int total) {
    for (BenchRequest request : requests) {
      idle.add(
          connection -> {
            if (kind != ClientActivity.NEW) {
              connection.call(IdleClients.read(FULL));
            }
            connection.send(request);
            if (kind == ClientActivity.NEW || kind == ClientActivity.USED) {
              connection.receiveSuccess();
            }
          });
    }
    idle.awaitWaiting(kind.waits ? total : 0);
    return new HeapUsage(
        (double) server.jvm().liveBytes(), server.metric("sluice_memory_used_bytes"));
  }

  /** Consumers are made beforehand, since the pool does not count them. */
  private static List<BenchRequest> requests(BenchServer server, ClientActivity kind, int count) {
    BenchRequest small = BenchRequest.of("GET", "/v1/cluster", "");
    BenchRequest stream = BenchRequest.of("GET", "/v1/topics/" + QUIET + "/stream", "");
    BenchRequest body = BenchRequest.post(Payloads.path(QUIET), " ".repeat(BODY_BYTES));
    try (BenchConnection connection = server.connect()) {
      return Stream.generate(
              () ->
                  switch (kind) {
                    case NEW, USED -> small;
                    case POLL -> IdleClients.poll(connection, QUIET);
                    case READ -> IdleClients.read(QUIET);
                    case STREAM, WIDE_STREAM -> stream;
                    case HEADERS -> IdleClients.unfinished(small);
                    case BODY -> IdleClients.unfinished(body);
                  })
          .limit(count)
          .toList();
    }
  }

  private static TestCertificate certificate(BenchHarness harness) {
    try {
      return new TestCertificate(harness.folder());
    } catch (Exception e) {
      throw new IllegalStateException("keytool made no certificate", e);
    }
  }
}
