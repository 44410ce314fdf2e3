package dev.sluice.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * One producer's epoch and next sequence, and the rules by which its requests are checked. The
 * engine stores it together with each request's records, and sends no response before the state
 * that decided it is durable.
 *
 * @param recent the requests just below {@code next}, the oldest first, at most {@link #WINDOW}
 */
public record ProducerSequence(long epoch, long next, List<RequestFingerprint> recent) {
  /** How many of a producer's last requests can get their first response again. */
  public static final int WINDOW = 5;

  /** How long a producer without a name is kept after its last write: seven days. */
  public static final long UNNAMED_LIFE_MS = 7L * 24 * 60 * 60 * 1000;

  /** No name starts with it, so an id is never taken for a name. */
  private static final String UNNAMED_PREFIX = "__";

  /** What to do with a request that is not refused. */
  public enum SequenceCheck {
    /** Write it. */
    NEXT,
    /** Send the first response again. */
    REPEAT
  }

  public ProducerSequence {
    recent = List.copyOf(recent);
  }

  /** A producer that has written nothing. */
  public static ProducerSequence start(long epoch) {
    return new ProducerSequence(epoch, 0, List.of());
  }

  /** The id of a new producer without a name. The suffix tells who opened it. */
  public static String unnamedId(String idSuffix) {
    return UNNAMED_PREFIX + UUID.randomUUID() + idSuffix;
  }

  public static boolean isNamed(String producer) {
    return !producer.startsWith(UNNAMED_PREFIX);
  }

  /** The index, below {@link #WINDOW}, under which a recent request's receipt is stored. */
  public static int slotOf(long sequence) {
    return (int) (sequence % WINDOW);
  }

  public static SluiceException producerNotFound(String producer) {
    return ErrorCode.PRODUCER_NOT_FOUND.because(
        "There is no producer %s: it was deleted, expired or never opened. Open one with POST /v1/producers."
            .formatted(Names.quote(producer)));
  }

  /** The same name opened again: the sequence goes on, and earlier holders are fenced. */
  public ProducerSequence reopened() {
    return new ProducerSequence(epoch + 1, next, recent);
  }

  /** The state once the next request is written. */
  public ProducerSequence after(RequestFingerprint written) {
    var kept = new ArrayList<>(recent.subList(recent.size() < WINDOW ? 0 : 1, recent.size()));
    kept.add(written);
    return new ProducerSequence(epoch, next + 1, kept);
  }

  /** Checks the epoch and then the sequence, and throws the refusal if there is one. */
  public SequenceCheck check(Producers.SequencedRequest attempt) {
    checkEpoch(attempt.epoch());
    long sequence = attempt.sequence();
    long oldest = next - recent.size();
    if (sequence == next) {
      return SequenceCheck.NEXT;
    }
    if (sequence > next) {
      throw refusal(
          ErrorCode.OUT_OF_ORDER_SEQUENCE,
          sequence,
          "is ahead of the next, " + next + ". Send the requests before it, then this one again.");
    }
    if (sequence < oldest) {
      throw refusal(
          ErrorCode.DUPLICATE_SEQUENCE,
          sequence,
          "was written too long ago to be answered again. Go on with " + next + ".");
    }
    if (!recent.get((int) (sequence - oldest)).equals(attempt.fingerprint())) {
      throw refusal(
          ErrorCode.SEQUENCE_REUSED,
          sequence,
          "was used for another request. Retry a request unchanged, and give a new one "
              + next
              + ".");
    }
    return SequenceCheck.REPEAT;
  }

  private void checkEpoch(long sent) {
    if (sent < epoch) {
      throw ErrorCode.PRODUCER_FENCED.because(
          "The producer was opened again, so epoch %s may write no more. Stop, and leave the work to the new holder."
              .formatted(sent));
    }
    if (sent > epoch) {
      throw ErrorCode.INVALID_REQUEST
          .because(
              "The producer has not reached epoch %s. Send the epoch that POST /v1/producers gave."
                  .formatted(sent))
          .at("epoch");
    }
  }

  private SluiceException refusal(ErrorCode code, long sequence, String rest) {
    return code.because("Sequence " + sequence + " " + rest)
        .with(new RefusalFacts.ExpectedSequence(next));
  }
}
