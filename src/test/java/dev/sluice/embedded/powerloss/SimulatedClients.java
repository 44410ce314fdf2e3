package dev.sluice.embedded.powerloss;

import dev.sluice.coordinator.rows.OffsetRow;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.log.PartitionLog;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.NewRecords;
import dev.sluice.engine.Producers;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.WrittenOffsets;
import dev.sluice.record.NewRecordsBuilder;
import dev.sluice.testkit.storage.TestStorage;
import dev.sluice.testkit.storage.TestStorage.TextRecord;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Producers and consumers of one process. They tell the model what they send and hear. */
final class SimulatedClients {
  private static final int KEYS = 8;

  private final SimulatedWorld world;
  private final JournaledStorage storage;
  private final Map<PartitionModel, Long> positions = new LinkedHashMap<>();
  private final List<CompletableFuture<?>> answers = new ArrayList<>();

  private record Placed(PartitionModel partition, TextRecord record) {}

  SimulatedClients(SimulatedWorld world, JournaledStorage storage) {
    this.world = world;
    this.storage = storage;
  }

  void produce(TopicModel topic, OpenTopic open) {
    Producers.Acks acks = world.oneOf(List.of(Producers.Acks.values()));
    var records = new ArrayList<Placed>();
    for (int left = world.oneOf(1, 2, 5, 12); left > 0; left--) {
      records.add(new Placed(world.oneOf(topic.partitions()), newRecord()));
    }
    var request =
        new QueuedRequest("produce " + world.serial() + " to " + topic.name() + ", acks " + acks);
    CompletableFuture<WrittenOffsets> answer;
    try {
      answer = storage.append(new Producers.Write(open.topic(), encode(records)), acks);
    } catch (SluiceException refusal) {
      answer = CompletableFuture.failedFuture(refusal);
    }
    if (!isQueued(request, answer)) {
      return;
    }
    var offsets = new ArrayList<Long>();
    for (Placed placed : records) {
      long offset = placed.partition().append(placed.record(), world.now());
      offsets.add(offset);
      request.add(() -> topic.isDeleted() ? null : offset < placed.partition().seenEnd());
    }
    RequestOutcome promise =
        switch (acks) {
          case NONE -> RequestOutcome.UNKNOWN;
          case LEADER -> RequestOutcome.CACHED;
          case ALL -> RequestOutcome.DURABLE;
        };
    await(request, answer.thenAccept(written -> checkOffsets(written, offsets)), promise);
  }

  void read(TopicModel topic, OpenTopic open) {
    PartitionModel partition = world.oneOf(topic.partitions());
    PartitionLog log = open.log(partition.index());
    partition.checkBounds(log, world.now());
    long from = world.random.nextLong(log.logStartOffset(), log.highWatermark() + 1);
    try {
      positions.put(partition, partition.checkRead(log, from, world.oneOf(1, 5, 100), world.now()));
    } catch (SluiceException refusal) { // Rebuilding an index may be what met the failure.
      BrokenPromise.require(
          refusal.code() == ErrorCode.ENGINE_UNAVAILABLE
              && (world.machine.isTroubled() || !world.machine.isAlive()),
          "A read is refused",
          partition,
          refusal.detail());
    }
  }

  /** Commits the offsets that have been read since the last commit. */
  void commit() {
    int serial = world.serial();
    var rows = new ArrayList<OffsetRow>();
    positions.forEach(
        (partition, offset) ->
            rows.add(
                new OffsetRow(
                    "readers", partition.topic().id(), partition.index(), offset, "" + serial)));
    positions.clear();
    rows.add(new OffsetRow("witness", new UUID(0, 0), serial, 0, null));
    var edits = new RowEdits();
    rows.forEach(row -> row.put(edits));
    var request = new QueuedRequest("commit " + serial);
    CompletableFuture<Void> answer = storage.submit(edits);
    if (isQueued(request, answer)) {
      request.add(world.model.commits().commit(rows));
      await(request, answer, RequestOutcome.DURABLE);
    }
  }

  /** Throws what went wrong in hearing an answer. */
  void checkAnswers() {
    answers.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
    answers.removeIf(CompletableFuture::isDone);
  }

  boolean areAllAnswered() {
    return answers.stream().allMatch(CompletableFuture::isDone);
  }

  /** The writer never runs during a client's call, so a request that has failed was not queued. */
  private boolean isQueued(QueuedRequest request, CompletableFuture<?> answer) {
    boolean queued = !answer.isCompletedExceptionally();
    world.machine.note(request + (queued ? "" : ", not queued"));
    if (queued) {
      world.model.add(request);
    }
    return queued;
  }

  private void await(
      QueuedRequest request, CompletableFuture<Void> answer, RequestOutcome promise) {
    answers.add(
        answer.handle(
            (done, failure) -> {
              if (world.machine.isAlive()) {
                request.answered(failure == null ? promise : RequestOutcome.ofFailure(failure));
              }
              return request;
            }));
  }

  private static void checkOffsets(WrittenOffsets written, List<Long> expected) {
    List<Long> told = IntStream.range(0, written.count()).mapToObj(written::offset).toList();
    BrokenPromise.require(told.equals(expected), "An answer has the wrong offsets", told, expected);
  }

  private TextRecord newRecord() {
    int padding = world.oneIn(500) ? 40_000 : world.oneOf(0, 30, 150, 600);
    return new TextRecord(
        0,
        world.oneIn(2) ? NewRecords.NO_TIMESTAMP : world.now() - world.random.nextInt(5000),
        "k" + world.random.nextInt(KEYS),
        world.oneIn(6) ? null : world.serial() + "x".repeat(padding));
  }

  private static NewRecords encode(List<Placed> records) {
    var builder = new NewRecordsBuilder(0, 0);
    for (Placed placed : records) {
      TestStorage.encode(builder, placed.partition().index(), placed.record());
    }
    return builder.build();
  }
}
