package dev.sluice.embedded.powerloss;

import static dev.sluice.embedded.powerloss.BrokenPromise.require;

import dev.sluice.engine.Producers.CursorCommit;
import dev.sluice.engine.Producers.ProducerInfo;
import dev.sluice.engine.Producers.SequencedRequest;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.RequestFingerprint;
import dev.sluice.engine.WrittenOffsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The requests of one named producer, by sequence. Nobody else writes to its topics. */
final class ProducerModel {
  private final String name;
  private final List<SentRequest> sent = new ArrayList<>();
  private long epoch;

  /** The sequence has been promised to be at least this, and at most that. */
  private long atLeast;

  private long atMost = Long.MAX_VALUE;

  /** A request that writes these values to partition 0 of each of these topics. */
  record SentRequest(
      int serial, List<String> topics, List<String> values, @Nullable CursorCommit commit) {}

  ProducerModel(String name) {
    this.name = name;
  }

  String name() {
    return name;
  }

  int next() {
    return sent.size();
  }

  SequencedRequest attempt(int sequence, SentRequest request) {
    return new SequencedRequest(name, epoch, sequence, new RequestFingerprint(0, request.serial()));
  }

  SentRequest get(int sequence) {
    return sent.get(sequence);
  }

  void queued(SentRequest request) {
    sent.add(request);
  }

  /** All values, in order, if each request was written once. */
  List<String> values() {
    return valuesBefore(sent.size());
  }

  void opened(ProducerInfo view) {
    require(view.epoch() > epoch, "An epoch is used again", view);
    require(view.nextSequence() == sent.size(), "Opening misses a request", view, sent.size());
    epoch = view.epoch();
    atLeast = sent.size();
  }

  void answered(int sequence, WriteReceipt receipt) {
    atLeast = Math.max(atLeast, sequence + 1L);
    long first = valuesBefore(sequence).size();
    for (WrittenOffsets written : receipt.writes()) {
      require(
          written.count() == get(sequence).values().size(), "An answer has the wrong size", name);
      for (int i = 0; i < written.count(); i++) {
        require(written.offset(i) == first + i, "An answer has the wrong offsets", name, sequence);
      }
    }
  }

  void failed(int sequence, RequestOutcome outcome) {
    atMost = outcome == RequestOutcome.REFUSED ? Math.min(atMost, sequence) : atMost;
  }

  /** Takes on what a restart shows, and returns the requests that it has lost. */
  List<SentRequest> settle(ProducerInfo view) {
    long next = view.nextSequence();
    require(view.epoch() >= epoch, "An epoch is taken back", view, epoch);
    require(next >= atLeast, "An acknowledged sequence is lost", view, atLeast);
    require(next <= Math.min(atMost, sent.size()), "A refused sequence is used up", view, atMost);
    epoch = view.epoch();
    atLeast = next;
    atMost = Long.MAX_VALUE;
    List<SentRequest> lost = List.copyOf(sent.subList((int) next, sent.size()));
    sent.subList((int) next, sent.size()).clear();
    return lost;
  }

  private List<String> valuesBefore(int sequence) {
    return sent.subList(0, sequence).stream()
        .flatMap(request -> request.values().stream())
        .toList();
  }
}
