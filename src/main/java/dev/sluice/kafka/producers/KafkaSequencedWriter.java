package dev.sluice.kafka.producers;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.ProducerSequence;
import dev.sluice.engine.Producers.CursorCommit;
import dev.sluice.engine.Producers.SequencedRequest;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.WrittenOffsets;
import dev.sluice.kafka.groups.TransactionalCommits;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Judges a numbered request, and writes it as one transaction if it is the next. */
final class KafkaSequencedWriter {
  private final ProducerStateLog log;
  private final ProducerTopicLayout rows;
  private final ProducerSessions sessions;
  private final ProducerOwnership ownership;
  private final WritabilityCheck destinations;
  private final TransactionalCommits commits;
  private final InstantSource clock;

  /** A cursor to commit, and this replica's right to do so. */
  private record OwnedCommit(CursorCommit commit, TransactionalCommits.OwnedShard tenure) {}

  private record PendingSequencedWrite(
      SequencedRequest attempt, List<Write> writes, @Nullable OwnedCommit cursor) {}

  KafkaSequencedWriter(
      ProducerStateLog log,
      ProducerTopicLayout rows,
      ProducerSessions seats,
      ProducerOwnership custody,
      WritabilityCheck destinations,
      TransactionalCommits commits,
      InstantSource clock) {
    this.log = log;
    this.rows = rows;
    this.sessions = seats;
    this.ownership = custody;
    this.destinations = destinations;
    this.commits = commits;
    this.clock = clock;
  }

  /** A request with a commit runs where its consumer is, and the producer comes along. */
  WriteReceipt transact(
      SequencedRequest attempt, List<Write> writes, @Nullable CursorCommit commit) {
    OwnedCommit cursor =
        commit == null ? null : new OwnedCommit(commit, commits.shardOf(commit.consumer()));
    var request = new PendingSequencedWrite(attempt, writes, cursor);
    return sessions.withLock(attempt.producer(), seat -> serve(seat, request));
  }

  /** The first receipt for a repeat, nothing for the next, and else the refusal. */
  Optional<WriteReceipt> findDuplicate(StoredProducer state, SequencedRequest attempt) {
    if (state.sequences().check(attempt) == ProducerSequence.SequenceCheck.NEXT) {
      return Optional.empty();
    }
    Optional<WriteReceipt> first = log.receipt(state.id(), attempt.sequence());
    if (first.isEmpty()) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(
          "The producer moved on while this request was judged. Try again.");
    }
    return first;
  }

  private WriteReceipt serve(ProducerSession seat, PendingSequencedWrite request) {
    SequencedRequest attempt = request.attempt();
    if (seat.client == null && request.cursor() == null) {
      ownership.deferToOwner(log.cached().state(seat.id));
    }
    SluiceException refused = null;
    StoredProducer remembered = seat.state;
    if (remembered != null
        && remembered.expects(attempt)
        && !remembered.hasExpired(clock.millis())) {
      TransactionalClient client = requireNonNull(seat.client);
      try {
        return write(seat, request);
      } catch (SluiceException e) {
        if (client.hasFailed() && !client.wasFencedInTime()) {
          throw e;
        }
        refused = client.hasFailed() ? null : e;
      }
    }
    StoredProducer stored = ownership.find(seat.id);
    ownership.noteSuccessor(remembered, stored);
    if (stored == null || !stored.equals(seat.state)) {
      seat.closeClient();
    } else if (refused != null) { // The sequence comes first, and only now is it known to be right.
      throw refused;
    }
    // Judged before anyone is fenced, so that a stale request cannot disturb a live producer.
    return findDuplicate(ProducerOwnership.existing(seat.id, stored), attempt)
        .orElseGet(() -> takeAndWrite(seat, stored, request));
  }

  private WriteReceipt takeAndWrite(
      ProducerSession seat, @Nullable StoredProducer stored, PendingSequencedWrite request) {
    if (request.cursor() == null) {
      ownership.deferToOwner(stored);
    }
    ownership.acquire(seat);
    return findDuplicate(ProducerOwnership.existing(seat.id, seat.state), request.attempt())
        .orElseGet(() -> write(seat, request));
  }

  private WriteReceipt write(ProducerSession seat, PendingSequencedWrite request) {
    TransactionalClient client = requireNonNull(seat.client);
    StoredProducer before = requireNonNull(seat.state);
    StoredProducer after =
        ownership.ownedState(seat.id, before.sequences().after(request.attempt().fingerprint()));
    if (request.cursor() != null) {
      request.cursor().tenure().check(request.cursor().commit());
    }
    destinations.requireWritable(request.writes());
    try {
      WriteReceipt receipt =
          client.inTransaction(() -> sendAndCommit(client, before, after, request));
      seat.state = after;
      return receipt;
    } finally {
      if (client.hasFailed()) {
        seat.closeClient();
      }
    }
  }

  private WriteReceipt sendAndCommit(
      TransactionalClient client,
      StoredProducer before,
      StoredProducer after,
      PendingSequencedWrite request) {
    List<WrittenOffsets> written =
        client.write(request.writes(), () -> destinations.requireDeliverable(request.writes()));
    OwnedCommit cursor = request.cursor();
    if (cursor == null) {
      return commit(client, after, new WriteReceipt(written, List.of(), false), List.of());
    }
    if (written.stream().allMatch(write -> write.count() == 0)) {
      // Finds out whether the client is fenced while that still costs the consumer's group nothing.
      client.send(List.of(rows.state(before)));
    }
    try (var carried = cursor.tenure().addToTransaction(cursor.commit(), client.id(), client)) {
      List<PartitionOffset> offsets = carried.offsets();
      WriteReceipt receipt =
          commit(client, after, new WriteReceipt(written, offsets, false), carried.rows());
      carried.committed();
      return receipt;
    }
  }

  /** The receipt precedes the state, so that whoever has read the state can find it. */
  private WriteReceipt commit(
      TransactionalClient client,
      StoredProducer after,
      WriteReceipt receipt,
      List<ProducerRecord<byte[], byte[]>> groupRows) {
    var all = new ArrayList<>(groupRows);
    all.add(rows.receipt(after.id(), after.sequences().next() - 1, receipt));
    all.add(rows.state(after));
    client.send(all);
    client.commit();
    return receipt;
  }
}
