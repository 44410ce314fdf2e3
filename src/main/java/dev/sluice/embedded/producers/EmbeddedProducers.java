package dev.sluice.embedded.producers;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.sluice.coordinator.Coordinator;
import dev.sluice.coordinator.PreparedCommit;
import dev.sluice.coordinator.PreparedCommit.AppliedCommit;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.embedded.metadata.ProducerRow;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Producers;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.WrittenOffsets;
import dev.sluice.engine.concurrent.Futures;
import dev.sluice.engine.concurrent.WorkerPool;
import dev.sluice.engine.concurrent.WriteDeadline;
import dev.sluice.record.ReceiptCodec;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writing records, with a sequence or without. */
public final class EmbeddedProducers implements Producers {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedProducers.class);

  private final JournaledStorage storage;
  private final Coordinator coordinator;
  private final InstantSource clock;
  private final EmbeddedProducerRegistry roster;
  private final WorkerPool readers;
  private final WriteDeadline deadline;

  /** Loads the stored producers. The owner calls {@link #expire} from time to time. */
  public EmbeddedProducers(
      JournaledStorage storage,
      Coordinator coordinator,
      Limits limits,
      InstantSource clock,
      WorkerPool readers) {
    this.readers = readers;
    deadline = new WriteDeadline(limits.engineTimeout());
    this.storage = storage;
    this.coordinator = coordinator;
    this.clock = clock;
    roster = new EmbeddedProducerRegistry(storage, limits.producers(), clock);
  }

  @Override
  public CompletableFuture<WrittenOffsets> produce(Write write, Acks acks) {
    deadline.requireProgress();
    return deadline.forChange(storage.append(write, acks));
  }

  @Override
  public CompletableFuture<ProducerInfo> open(@Nullable String name, String mark) {
    deadline.requireProgress();
    return deadline.forChange(roster.open(name, mark));
  }

  @Override
  public CompletableFuture<ProducerInfo> describe(String producer) {
    return deadline.forQuery(roster.withLock(producer, EmbeddedProducerState::view));
  }

  @Override
  public CompletableFuture<Void> delete(String producer) {
    deadline.requireProgress();
    return deadline.forChange(roster.delete(producer));
  }

  @Override
  public CompletableFuture<Optional<WriteReceipt>> recall(SequencedRequest attempt) {
    return deadline.forChange(decided(attempt));
  }

  @Override
  public CompletableFuture<WriteReceipt> transact(
      SequencedRequest attempt, List<Write> writes, @Nullable CursorCommit commit) {
    if (commit != null && deadline.isOverdue()) {
      coordinator.heartbeat(commit);
    }
    // A retry needs no room, so it is answered even while the disk or the buffer is full.
    return deadline.forChange(
        decided(attempt)
            .thenCompose(
                first ->
                    first
                        .map(CompletableFuture::completedFuture)
                        .orElseGet(() -> admit(attempt, writes, commit))));
  }

  /** Frees the rows and the memory of unnamed producers that have gone unused. */
  public void expire() {
    try {
      roster.expire();
    } catch (SluiceException e) {
      LOG.debug("Expired producers stay until writes resume: {}", e.detail());
    }
  }

  /** What the sequence alone decides. For the next it is empty and complete, so nothing waits. */
  private CompletableFuture<Optional<WriteReceipt>> decided(SequencedRequest attempt) {
    return roster.withLock(
        attempt.producer(),
        producer -> {
          CompletableFuture<WriteReceipt> answer = judge(producer, attempt);
          return answer == null
              ? CompletableFuture.completedFuture(Optional.empty())
              : answer.thenApply(Optional::of);
        });
  }

  private @Nullable CompletableFuture<WriteReceipt> judge(
      EmbeddedProducerState producer, SequencedRequest attempt) {
    return producer.judge(attempt, row -> storedReceipt(row, attempt));
  }

  /**
   * Reads with no lock held, and judges again: a later request may have taken the slot meanwhile.
   */
  private CompletableFuture<WriteReceipt> storedReceipt(ProducerRow row, SequencedRequest attempt) {
    CompletableFuture<WriteReceipt> read =
        readers.query(() -> ReceiptCodec.decode(row.receipt(storage.store(), attempt.sequence())));
    return read.handle((receipt, failure) -> true)
        .thenCompose(
            ended ->
                roster.withLock(
                    attempt.producer(),
                    producer -> requireNonNull(producer.judge(attempt, same -> read))));
  }

  private CompletableFuture<WriteReceipt> admit(
      SequencedRequest attempt, List<Write> writes, @Nullable CursorCommit commit) {
    deadline.requireProgress();
    // Whoever frees the room may hold another producer's lock, so its thread goes no further.
    CompletableFuture<JournaledStorage.WriteReservation> claim =
        Futures.resumeOn(readers, Futures.attempt(() -> storage.reserve(writes)));
    return claim
        .handle((room, refusal) -> true)
        .thenCompose(ended -> writeIn(claim, attempt, commit));
  }

  private CompletableFuture<WriteReceipt> writeIn(
      CompletableFuture<JournaledStorage.WriteReservation> claim,
      SequencedRequest attempt,
      @Nullable CursorCommit commit) {
    JournaledStorage.WriteReservation room;
    try {
      room = SluiceException.await(claim);
    } catch (SluiceException refusal) { // A copy may have got in while this one waited.
      return ifStillNext(attempt, producer -> failedFuture(refusal));
    }
    try (room) {
      return ifStillNext(attempt, producer -> write(producer, attempt, room, commit));
    }
  }

  private CompletableFuture<WriteReceipt> ifStillNext(
      SequencedRequest attempt,
      Function<EmbeddedProducerState, CompletableFuture<WriteReceipt>> step) {
    return roster.withLock(
        attempt.producer(),
        producer -> {
          CompletableFuture<WriteReceipt> answer = judge(producer, attempt);
          return answer == null ? step.apply(producer) : answer;
        });
  }

  /**
   * Locks are taken in this order: the producer (by the caller), the group, the journal's queue.
   */
  private CompletableFuture<WriteReceipt> write(
      EmbeddedProducerState producer,
      SequencedRequest attempt,
      JournaledStorage.WriteReservation room,
      @Nullable CursorCommit commit) {
    var next =
        new ProducerRow(
            attempt.producer(),
            producer.row().sequences().after(attempt.fingerprint()),
            clock.millis());
    CompletableFuture<WriteReceipt> answer;
    try (PreparedCommit prepared = commit == null ? null : coordinator.prepare(commit)) {
      synchronized (room.queueLock()) {
        room.prepare(); // Nothing after this can refuse the request.
        AppliedCommit applied =
            prepared == null ? new AppliedCommit(List.of(), new RowEdits()) : prepared.apply();
        var receipt = new WriteReceipt(room.assignOffsets(), applied.offsets(), false);
        RowEdits rows =
            next.putReceipt(
                next.put(applied.rows()), attempt.sequence(), ReceiptCodec.encode(receipt));
        CompletableFuture<Void> write = room.append(rows);
        if (prepared != null) {
          prepared.queuedAs(write);
        }
        answer = write.thenApply(durable -> receipt);
      }
    }
    producer.wrote(next, answer);
    return answer;
  }
}
