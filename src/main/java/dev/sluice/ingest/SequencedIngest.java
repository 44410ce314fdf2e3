package dev.sluice.ingest;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.engine.Limits;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.RequestFingerprint;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicConfig;
import dev.sluice.engine.TopicSetting;
import dev.sluice.ingest.ParsedTransaction.TopicRecords;
import dev.sluice.security.Caller;
import dev.sluice.security.Right;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * A produce with a sequence, or a transaction: encodes and fingerprints it, and writes it once.
 *
 * <p>A retry must get its first response even if its topics would refuse it today. Nearly every
 * request is valid and new, though, so it is first encoded against its topics. Only if they refuse
 * it is it encoded again without their rules, for a fingerprint to look its first response up by.
 */
public final class SequencedIngest {

  private static final long FAR_FUTURE = Long.MAX_VALUE / 2;

  private final RecordIngest ingest;

  private final Producers producers;
  private final Limits limits;

  private final TopicConfig anySize;

  private record EncodedRequest(List<Write> writes, RequestFingerprint fingerprint) {}

  public SequencedIngest(RecordIngest ingest, Producers producers, Limits limits) {
    this.ingest = ingest;

    this.producers = producers;
    this.limits = limits;

    this.anySize =
        TopicConfig.defaults(limits)
            .with(
                Map.of(TopicSetting.MAX_MESSAGE_BYTES.key(), Integer.toString(Integer.MAX_VALUE)),
                List.of());
  }

  /** Writes the request unless it is a retry, and completes once that is durable. */
  public CompletableFuture<WriteReceipt> write(
      RequestSequence sequence, ParsedTransaction transaction, Caller caller) {
    authorize(sequence, transaction, caller);
    var topics = new TransactionTopics(ingest, transaction.parts());
    return topics
        .find()
        .thenCompose(
            found -> {
              EncodedRequest encoded;
              try {
                encoded = readAgainst(transaction, topics::get);
              } catch (SluiceException refusal) {
                return recall(sequence, transaction)
                    .thenCompose(
                        first ->
                            first.isPresent()
                                ? completedFuture(first.get())
                                : createAndWrite(sequence, transaction, topics, refusal, caller));
              }
              return transact(sequence, encoded, transaction);
            });
  }

  /** No topic is created unless the whole request is valid. */
  private CompletableFuture<WriteReceipt> createAndWrite(
      RequestSequence sequence,
      ParsedTransaction transaction,
      TransactionTopics topics,
      SluiceException refusal,
      Caller caller) {
    if (!ingest.mayCreateAfter(refusal)) {
      throw refusal;
    }
    readAgainst(
        transaction,
        name -> topics.isMissing(name) ? ingest.topicToCreate(name, caller) : topics.get(name));
    return topics
        .createMissing()
        .thenCompose(
            created -> transact(sequence, readAgainst(transaction, topics::get), transaction));
  }

  /**
   * The consumer is left to the engine, which authorizes it once the sequence is known to be the
   * next.
   */
  private static void authorize(
      RequestSequence sequence, ParsedTransaction transaction, Caller caller) {
    caller.requireProducer(sequence.producer());
    for (TopicRecords part : transaction.parts()) {
      try {
        caller.require(Right.PRODUCE, part.topic());
      } catch (SluiceException refusal) {
        throw part.locate().apply(refusal);
      }
    }
  }

  private CompletableFuture<WriteReceipt> transact(
      RequestSequence sequence, EncodedRequest encoded, ParsedTransaction transaction) {
    Producers.SequencedRequest attempt = sequence.with(encoded.fingerprint());
    return RecordIngest.fromEngine(
        () -> producers.transact(attempt, encoded.writes(), transaction.commit()));
  }

  private CompletableFuture<Optional<WriteReceipt>> recall(
      RequestSequence sequence, ParsedTransaction transaction) {
    RequestFingerprint sent;
    try {
      sent = read(transaction, this::uncheckedBatch).fingerprint();
    } catch (SluiceException malformed) {
      return completedFuture(Optional.empty()); // No topic would ever have taken it.
    }
    return ingest.onExecutor(RecordIngest.fromEngine(() -> producers.recall(sequence.with(sent))));
  }

  private EncodedRequest readAgainst(
      ParsedTransaction transaction, Function<String, Topic> topicNamed) {
    return read(
        transaction, part -> ingest.newBatch(topicNamed.apply(part.topic()), part.sourceBytes()));
  }

  private EncodedRequest read(
      ParsedTransaction transaction, Function<TopicRecords, ProduceBatchBuilder> newBatch) {
    var writes = new ArrayList<Write>(transaction.parts().size());
    var fingerprinter = new RequestFingerprinter();
    long records = 0;
    for (TopicRecords part : transaction.parts()) {
      try {
        ProduceBatchBuilder batch = newBatch.apply(part);
        part.reader().accept(batch);
        records += batch.count();
        if (records > limits.records()) {
          throw Refusals.limitExceeded("records in a request", limits.records(), "records");
        }
        Write write = batch.finish();
        fingerprinter.add(write, batch.explicitPartitions());
        writes.add(write);
      } catch (SluiceException refusal) {
        throw part.locate().apply(refusal);
      }
    }
    return new EncodedRequest(writes, fingerprinter.finish(transaction.commit()));
  }

  /** A batch that accepts any partition, size and timestamp. */
  private ProduceBatchBuilder uncheckedBatch(TopicRecords part) {
    var topic = new Topic(RecordIngest.NO_ID, part.topic(), Integer.MAX_VALUE, anySize);
    return new ProduceBatchBuilder(
        topic, limits, new RoundRobinCounters(1), FAR_FUTURE, part.sourceBytes());
  }
}
