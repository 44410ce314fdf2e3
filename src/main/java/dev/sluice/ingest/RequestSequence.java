package dev.sluice.ingest;

import dev.sluice.engine.Producers.SequencedRequest;
import dev.sluice.engine.RequestFingerprint;

/** Where a request stands among its producer's: the producer's id, its epoch and the sequence. */
public record RequestSequence(String producer, long epoch, long sequence) {
  SequencedRequest with(RequestFingerprint fingerprint) {
    return new SequencedRequest(producer, epoch, sequence, fingerprint);
  }
}
