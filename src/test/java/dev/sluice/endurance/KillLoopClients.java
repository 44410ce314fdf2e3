package dev.sluice.endurance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.history.History;
import dev.sluice.history.History.Entry;
import dev.sluice.history.History.Outcome;
import dev.sluice.history.History.Partition;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestConsumer;
import dev.sluice.testkit.client.TestResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Producers and a group that keep track of all that they are told, through any number of kills. */
final class KillLoopClients {
  private static final String TOPIC = "events";
  private static final int PARTITIONS = 6;
  private static final int PRODUCERS = 4;
  private static final int MAX_RECORDS = 20;
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  private final TestClient http;
  private final List<TestConsumer> members = new ArrayList<>();
  private final Queue<History.SentWrite> writes = new ConcurrentLinkedQueue<>();
  private final Queue<History.Poll> polls = new ConcurrentLinkedQueue<>();
  private final Map<Integer, Long> delivered = new ConcurrentHashMap<>();
  private final Map<Integer, Long> committed = new ConcurrentHashMap<>();
  private final AtomicLong values = new AtomicLong();
  private final AtomicLong commits = new AtomicLong();
  private volatile boolean killing;

  KillLoopClients(TestClient http) {
    this.http = http;
    http.post(
            "/v1/topics",
            "{'name':'%s','partitions':%s,'config':{'segment.bytes':'16384'}}",
            TOPIC,
            PARTITIONS)
        .expect(201);
    for (int i = 0; i < 2; i++) {
      members.add(
          http.consumer("{'group':'readers','topics':['%s'],'sessionTimeoutMs':600000}", TOPIC));
    }
  }

  /**
   * A value is its producer, a rising number and padding, so one producer's values sort as sent.
   */
  static String producerOf(String value) {
    return value.substring(0, value.indexOf('-'));
  }

  /** Runs every client, kills the server after this many writes and a commit, and lets them end. */
  void runUntil(int writeCount, Random random, Runnable kill) {
    killing = false;
    var written = new CountDownLatch(writeCount);
    var hasCommitted = new CountDownLatch(1);
    var clients = new ArrayList<CompletableFuture<Void>>();
    for (int producer = 0; producer < PRODUCERS; producer++) {
      int number = producer;
      var own = new Random(random.nextLong());
      clients.add(repeat(() -> produce(number, own), written));
    }
    members.forEach(member -> clients.add(repeat(() -> consume(member), hasCommitted)));
    await()
        .pollInterval(Duration.ofMillis(1))
        .atMost(TIMEOUT)
        .until(
            () ->
                written.getCount() + hasCommitted.getCount() == 0
                    || clients.stream().anyMatch(Future::isDone)); // Only a failure ends one.
    LockSupport.parkNanos(random.nextInt(20_000_000));
    killing = true;
    kill.run();
    clients.forEach(CompletableFuture::join);
  }

  /** The group is no further back than it was told, and no further on than it has read. */
  void checkCommits() {
    var stored = new HashMap<Integer, Long>();
    for (JsonNode offset : http.get("/v1/groups/readers").expect(200).at("/offsets")) {
      stored.put(offset.path("partition").intValue(), offset.path("committed").asLong(0));
    }
    List<Integer> ends = http.highWatermarks(TOPIC);
    for (int partition = 0; partition < PARTITIONS; partition++) {
      assertThat(stored.getOrDefault(partition, 0L))
          .as("the commit in partition %s", partition)
          .isBetween(committed.getOrDefault(partition, 0L), delivered.getOrDefault(partition, 0L))
          .isLessThanOrEqualTo(ends.get(partition));
    }
  }

  List<Entry> readAll() {
    var log = new ArrayList<Entry>();
    List<Integer> ends = http.highWatermarks(TOPIC);
    for (int partition = 0; partition < PARTITIONS; partition++) {
      for (long offset = 0; offset < ends.get(partition); ) {
        JsonNode page =
            http.read(TOPIC, partition, "maxRecords=10000&offset=" + offset).expect(200).json();
        log.addAll(entriesOf(page));
        offset = page.path("nextOffset").longValue();
      }
    }
    return log;
  }

  History history(List<Entry> finalLog) {
    return new History(List.copyOf(writes), List.of(), List.copyOf(polls), finalLog);
  }

  @Override
  public String toString() {
    long unknown = writes.stream().filter(write -> write.outcome() == Outcome.UNKNOWN).count();
    return "%s requests acknowledged, %s cut off, %s commits"
        .formatted(writes.size() - unknown, unknown, commits);
  }

  /** Repeats a step until the kill breaks its connection. Any other failure fails the run. */
  private CompletableFuture<Void> repeat(BooleanSupplier step, CountDownLatch progress) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            while (true) {
              if (step.getAsBoolean()) {
                progress.countDown();
              }
            }
          } catch (CompletionException e) {
            if (!killing || !(e.getCause() instanceof IOException)) {
              throw e;
            }
          }
        },
        task -> new Thread(task).start());
  }

  private boolean produce(int producer, Random random) {
    List<String> sent =
        Stream.generate(
                () ->
                    "%s-%012d-%s"
                        .formatted(
                            producer, values.incrementAndGet(), "x".repeat(random.nextInt(100))))
            .limit(1 + random.nextInt(MAX_RECORDS))
            .toList();
    String records =
        sent.stream()
            .map(
                value ->
                    "{'partition':%s,'value':'%s'}".formatted(random.nextInt(PARTITIONS), value))
            .collect(Collectors.joining(","));
    var write = new History.SentWrite(sent, Outcome.UNKNOWN, List.of());
    try {
      String acks = producer == 0 ? "1" : "all"; // Both promise to survive the end of the process.
      JsonNode offsets =
          http.post(
                  "/v1/topics/" + TOPIC + "/records?acks=" + acks, "{'records':[" + records + "]}")
              .expect(200)
              .at("/offsets");
      List<Entry> placed =
          IntStream.range(0, sent.size())
              .mapToObj(i -> entryOf(offsets.get(i), sent.get(i)))
              .toList();
      write = new History.SentWrite(sent, Outcome.WRITTEN, placed);
    } finally {
      writes.add(write);
    }
    return true;
  }

  private boolean consume(TestConsumer member) {
    String cursorSent = member.cursor();
    TestResponse poll = member.pollWith("'waitMs':100").join().expect(200);
    JsonNode answer = poll.json();
    List<Entry> entries = entriesOf(answer);
    boolean repositioned = answer.path("rewound").asBoolean(false) || answer.has("assignment");
    polls.add(
        new History.Poll(
            "readers",
            member.id(),
            cursorSent,
            poll.cursor(),
            repositioned,
            entries,
            System.nanoTime()));
    entries.forEach(
        entry -> delivered.merge(entry.partition().number(), entry.offset() + 1, Math::max));
    if (entries.isEmpty()) {
      return false;
    }
    for (JsonNode offset : member.commit().at("/offsets")) {
      committed.merge(
          offset.path("partition").intValue(), offset.path("offset").longValue(), Math::max);
    }
    commits.incrementAndGet();
    return true;
  }

  private static List<Entry> entriesOf(JsonNode answer) {
    return answer
        .path("records")
        .valueStream()
        .map(record -> entryOf(record, record.path("value").stringValue()))
        .toList();
  }

  private static Entry entryOf(JsonNode place, String value) {
    return new Entry(
        new Partition(TOPIC, place.path("partition").intValue()),
        place.path("offset").longValue(),
        value);
  }
}
