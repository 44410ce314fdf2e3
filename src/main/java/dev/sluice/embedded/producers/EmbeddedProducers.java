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

/** Produce requests and transactions on the embedded engine, with or without sequences. */
public final class EmbeddedProducers implements Producers {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedProducers.class);

  private final JournaledStorage storage;
  private final Coordinator coordinator;
  private final InstantSource clock;
  private final EmbeddedProducerRegistry registry;
  private final WorkerPool readers;
  private final WriteDeadline deadline;

  /** Loads the stored producers. The owner calls {@link #expire} from time to time. */
  public EmbeddedProducers(JournaledStorage storage, Coordinator coordinator, WorkerPool readers) {
    this.storage = storage;
    this.coordinator = coordinator;
    this.readers = readers;
    Limits limits = storage.directory().options().limits();
    clock = storage.directory().platform().clock();
    deadline = new WriteDeadline(limits.engineTimeout());
    registry = new EmbeddedProducerRegistry(storage, limits.producers(), clock);
  }

  @Override
  public CompletableFuture<WrittenOffsets> produce(Write write, Acks acks) {
    deadline.requireProgress();
    return deadline.forChange(storage.append(write, acks));
  }

  @Override
  public CompletableFuture<ProducerInfo> open(@Nullable String name, String mark) {
    deadline.requireProgress();
    return deadline.forChange(registry.open(name, mark));
  }

  @Override
  public CompletableFuture<ProducerInfo> describe(String producer) {
    return deadline.forQuery(registry.withLock(producer, EmbeddedProducerState::view));
  }

  @Override
  public CompletableFuture<Void> delete(String producer) {
    deadline.requireProgress();
    return deadline.forChange(registry.delete(producer));
  }

  @Override
  public CompletableFuture<Optional<WriteReceipt>> recall(SequencedRequest request) {
    return deadline.forChange(findDuplicate(request));
  }

  @Override
  public CompletableFuture<WriteReceipt> transact(
      SequencedRequest request, List<Write> writes, @Nullable CursorCommit commit) {
    if (commit != null && deadline.isOverdue()) {
      coordinator.heartbeat(commit);
    }
    // A retry needs no room, so it is answered even while the disk or the buffer is full.
    return deadline.forChange(
        findDuplicate(request)
            .thenCompose(
                first ->
                    first
                        .map(CompletableFuture::completedFuture)
                        .orElseGet(() -> admit(request, writes, commit))));
  }

  /** Frees the rows and the memory of unnamed producers that have gone unused. */
  public void expire() {
    try {
      registry.expire();
    } catch (SluiceException e) {
      LOG.debug("Expired producers stay until writes resume: {}", e.detail());
    }
  }

  /** The original receipt of a retry, or a refusal. For the next sequence it is empty at once. */
  private CompletableFuture<Optional<WriteReceipt>> findDuplicate(SequencedRequest request) {
    return registry.withLock(
        request.producer(),
        producer -> {
          CompletableFuture<WriteReceipt> result = checkSequence(producer, request);
          return result == null
              ? CompletableFuture.completedFuture(Optional.empty())
              : result.thenApply(Optional::of);
        });
  }

  private @Nullable CompletableFuture<WriteReceipt> checkSequence(
      EmbeddedProducerState producer, SequencedRequest request) {
    return producer.checkSequence(request, row -> storedReceipt(row, request));
  }

  /**
   * Reads a receipt with no lock held, then checks the sequence again, since a later request may
   * have overwritten that receipt meanwhile.
   */
  private CompletableFuture<WriteReceipt> storedReceipt(ProducerRow row, SequencedRequest request) {
    CompletableFuture<WriteReceipt> read =
        readers.query(() -> ReceiptCodec.decode(row.receipt(storage.store(), request.sequence())));
    return read.handle((receipt, failure) -> true)
        .thenCompose(
            ended ->
                registry.withLock(
                    request.producer(),
                    producer -> requireNonNull(producer.checkSequence(request, same -> read))));
  }

  private CompletableFuture<WriteReceipt> admit(
      SequencedRequest request, List<Write> writes, @Nullable CursorCommit commit) {
    deadline.requireProgress();
    // The thread that frees the room may hold another producer's lock, so continue on a reader.
    CompletableFuture<JournaledStorage.WriteReservation> reservation =
        Futures.resumeOn(readers, Futures.attempt(() -> storage.reserve(writes)));
    return reservation
        .handle((room, refusal) -> true)
        .thenCompose(ended -> writeIn(reservation, request, commit));
  }

  private CompletableFuture<WriteReceipt> writeIn(
      CompletableFuture<JournaledStorage.WriteReservation> reservation,
      SequencedRequest request,
      @Nullable CursorCommit commit) {
    JournaledStorage.WriteReservation room;
    try {
      room = SluiceException.await(reservation);
    } catch (SluiceException refusal) { // A retry may have been written meanwhile.
      return ifStillNext(request, producer -> failedFuture(refusal));
    }
    try (room) {
      return ifStillNext(request, producer -> write(producer, request, room, commit));
    }
  }

  private CompletableFuture<WriteReceipt> ifStillNext(
      SequencedRequest request,
      Function<EmbeddedProducerState, CompletableFuture<WriteReceipt>> step) {
    return registry.withLock(
        request.producer(),
        producer -> {
          CompletableFuture<WriteReceipt> result = checkSequence(producer, request);
          return result == null ? step.apply(producer) : result;
        });
  }

  /**
   * Locks are taken in this order: the producer (by the caller), the group, the journal's queue.
   */
  private CompletableFuture<WriteReceipt> write(
      EmbeddedProducerState producer,
      SequencedRequest request,
      JournaledStorage.WriteReservation room,
      @Nullable CursorCommit commit) {
    var next =
        new ProducerRow(
            request.producer(),
            producer.row().sequences().after(request.fingerprint()),
            clock.millis());
    CompletableFuture<WriteReceipt> result;
    try (PreparedCommit prepared = commit == null ? null : coordinator.prepare(commit)) {
      synchronized (room.queueLock()) {
        room.prepare(); // Nothing after this can refuse the request.
        AppliedCommit applied =
            prepared == null ? new AppliedCommit(List.of(), new RowEdits()) : prepared.apply();
        var receipt = new WriteReceipt(room.assignOffsets(), applied.offsets(), false);
        RowEdits rows =
            next.putReceipt(
                next.put(applied.rows()), request.sequence(), ReceiptCodec.encode(receipt));
        CompletableFuture<Void> write = room.append(rows);
        if (prepared != null) {
          prepared.queuedAs(write);
        }
        result = write.thenApply(durable -> receipt);
      }
    }
    producer.wrote(next, result);
    return result;
  }
}
