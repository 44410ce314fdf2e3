package dev.sluice.kafka.producer;

import static java.util.Objects.requireNonNull;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Producers.Attempt;
import dev.sluice.engine.Producers.CursorCommit;
import dev.sluice.engine.Producers.Receipt;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.Sequences;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Written;
import dev.sluice.kafka.CursorCommits;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Judges a numbered request, and writes it as one transaction if it is the next. */
final class NumberedWrites {
  private final StateLog log;
  private final Rows rows;
  private final Seats seats;
  private final Custody custody;
  private final Destinations destinations;
  private final CursorCommits commits;
  private final InstantSource clock;

  /** A cursor to commit, and this replica's right to do so. */
  private record Cursor(CursorCommit commit, CursorCommits.Tenure tenure) {}

  private record Request(Attempt attempt, List<Write> writes, @Nullable Cursor cursor) {}

  NumberedWrites(
      StateLog log,
      Rows rows,
      Seats seats,
      Custody custody,
      Destinations destinations,
      CursorCommits commits,
      InstantSource clock) {
    this.log = log;
    this.rows = rows;
    this.seats = seats;
    this.custody = custody;
    this.destinations = destinations;
    this.commits = commits;
    this.clock = clock;
  }

  /** A request with a commit runs where its consumer is, and the producer comes along. */
  Receipt transact(Attempt attempt, List<Write> writes, @Nullable CursorCommit commit) {
    Cursor cursor = commit == null ? null : new Cursor(commit, commits.hold(commit.consumer()));
    var request = new Request(attempt, writes, cursor);
    return seats.with(attempt.producer(), seat -> serve(seat, request));
  }

  /** The first receipt for a repeat, nothing for the next, and else the refusal. */
  Optional<Receipt> judge(ProducerState state, Attempt attempt) {
    if (state.sequences().judge(attempt) == Sequences.Verdict.NEXT) {
      return Optional.empty();
    }
    Optional<Receipt> first = log.receipt(state.id(), attempt.sequence());
    if (first.isEmpty()) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(
          "The producer moved on while this request was judged. Try again.");
    }
    return first;
  }

  private Receipt serve(Seat seat, Request request) {
    Attempt attempt = request.attempt();
    if (seat.client == null && request.cursor() == null) {
      custody.deferToOwner(log.known().state(seat.id));
    }
    SluiceException refused = null;
    ProducerState remembered = seat.state;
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
    ProducerState stored = custody.find(seat.id);
    custody.noteSuccessor(remembered, stored);
    if (stored == null || !stored.equals(seat.state)) {
      seat.vacate();
    } else if (refused != null) { // The sequence comes first, and only now is it known to be right.
      throw refused;
    }
    // Judged before anyone is fenced, so that a stale request cannot disturb a live producer.
    return judge(Custody.existing(seat.id, stored), attempt)
        .orElseGet(() -> takeAndWrite(seat, stored, request));
  }

  private Receipt takeAndWrite(Seat seat, @Nullable ProducerState stored, Request request) {
    if (request.cursor() == null) {
      custody.deferToOwner(stored);
    }
    custody.take(seat);
    return judge(Custody.existing(seat.id, seat.state), request.attempt())
        .orElseGet(() -> write(seat, request));
  }

  private Receipt write(Seat seat, Request request) {
    TransactionalClient client = requireNonNull(seat.client);
    ProducerState before = requireNonNull(seat.state);
    ProducerState after =
        custody.stamped(seat.id, before.sequences().after(request.attempt().fingerprint()));
    if (request.cursor() != null) {
      request.cursor().tenure().check(request.cursor().commit());
    }
    destinations.requireWritable(request.writes());
    try {
      Receipt receipt = client.inTransaction(() -> sendAndCommit(client, before, after, request));
      seat.state = after;
      return receipt;
    } finally {
      if (client.hasFailed()) {
        seat.vacate();
      }
    }
  }

  private Receipt sendAndCommit(
      TransactionalClient client, ProducerState before, ProducerState after, Request request) {
    List<Written> written =
        client.write(request.writes(), () -> destinations.requireHope(request.writes()));
    Cursor cursor = request.cursor();
    if (cursor == null) {
      return commit(client, after, new Receipt(written, List.of(), false), List.of());
    }
    if (written.stream().allMatch(write -> write.count() == 0)) {
      // Finds out whether the client is fenced while that still costs the consumer's group nothing.
      client.send(List.of(rows.state(before)));
    }
    try (var carried = cursor.tenure().carry(cursor.commit(), client.id(), client)) {
      List<PartitionOffset> offsets = carried.offsets();
      Receipt receipt = commit(client, after, new Receipt(written, offsets, false), carried.rows());
      carried.committed();
      return receipt;
    }
  }

  /** The receipt precedes the state, so that whoever has read the state can find it. */
  private Receipt commit(
      TransactionalClient client,
      ProducerState after,
      Receipt receipt,
      List<ProducerRecord<byte[], byte[]>> groupRows) {
    var all = new ArrayList<>(groupRows);
    all.add(rows.receipt(after.id(), after.sequences().next() - 1, receipt));
    all.add(rows.state(after));
    client.send(all);
    client.commit();
    return receipt;
  }
}
