package dev.sluice.http.produce;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Fingerprint;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Producers.Receipt;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicConfig;
import dev.sluice.engine.TopicSetting;
import dev.sluice.engine.Topics;
import dev.sluice.http.produce.Transaction.Part;
import dev.sluice.security.Caller;
import dev.sluice.security.Right;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/**
 * The engine's side of a numbered request.
 *
 * <p>The sequence is judged first, yet nearly every request is valid and new. So a request is read
 * once, against its topics. Only if they refuse it is it read again against none, to learn whether
 * it was written while they still would have taken it.
 */
@Component
final class SequencedIngest {
  private static final UUID NO_ID = new UUID(0, 0);
  private static final long END_OF_TIME = Long.MAX_VALUE / 2;

  private final Ingest ingest;
  private final Topics topics;
  private final Producers producers;
  private final Limits limits;
  private final boolean autoCreate;
  private final TopicConfig takesAnything;

  private record Reading(List<Write> writes, Fingerprint fingerprint) {}

  SequencedIngest(
      Ingest ingest, Topics topics, Producers producers, Limits limits, ProduceOptions options) {
    this.ingest = ingest;
    this.topics = topics;
    this.producers = producers;
    this.limits = limits;
    this.autoCreate = options.autoCreateTopics();
    this.takesAnything =
        TopicConfig.defaults(limits)
            .with(
                Map.of(TopicSetting.MAX_MESSAGE_BYTES.key(), Integer.toString(Integer.MAX_VALUE)),
                List.of());
  }

  /** Writes the request unless it has been, and waits until that is durable. */
  Receipt write(Numbering numbering, Transaction transaction, Caller caller) {
    authorize(numbering, transaction, caller);
    Reading reading;
    try {
      reading = readAgainst(transaction, topics::get);
    } catch (SluiceException refusal) {
      Optional<Receipt> first = recall(numbering, transaction);
      if (first.isPresent()) {
        return first.get();
      }
      if (!autoCreate || refusal.code() != ErrorCode.TOPIC_NOT_FOUND) {
        throw refusal;
      }
      // No topic is created unless the whole request is valid.
      readAgainst(transaction, name -> findOr(name, missing -> ingest.planned(missing, caller)));
      reading = readAgainst(transaction, name -> findOr(name, ingest::create));
    }
    return transact(numbering, reading, transaction);
  }

  /** The engine asks about the consumer, once the sequence is known to be the next. */
  private static void authorize(Numbering numbering, Transaction transaction, Caller caller) {
    caller.requireProducer(numbering.producer());
    for (Part part : transaction.parts()) {
      try {
        caller.require(Right.PRODUCE, part.topic());
      } catch (SluiceException refusal) {
        throw part.locate().apply(refusal);
      }
    }
  }

  private Receipt transact(Numbering numbering, Reading reading, Transaction transaction) {
    Producers.Attempt attempt = numbering.attempt(reading.fingerprint());
    return askEngine(
        () ->
            SluiceException.await(
                producers.transact(attempt, reading.writes(), transaction.commit())));
  }

  private Optional<Receipt> recall(Numbering numbering, Transaction transaction) {
    Fingerprint sent;
    try {
      sent = read(transaction, this::uncheckedDraft).fingerprint();
    } catch (SluiceException malformed) {
      return Optional.empty(); // No topic would ever have taken it.
    }
    return askEngine(() -> producers.recall(numbering.attempt(sent)));
  }

  private Reading readAgainst(Transaction transaction, Function<String, Topic> topicNamed) {
    return read(
        transaction, part -> ingest.draft(topicNamed.apply(part.topic()), part.sourceBytes()));
  }

  private Reading read(Transaction transaction, Function<Part, Draft> newDraft) {
    var writes = new ArrayList<Write>(transaction.parts().size());
    var fingerprinter = new Fingerprinter();
    long records = 0;
    for (Part part : transaction.parts()) {
      try {
        Draft draft = newDraft.apply(part);
        part.reader().accept(draft);
        records += draft.count();
        if (records > limits.records()) {
          throw Refusals.limitExceeded("records in a request", limits.records(), "records");
        }
        Write write = draft.finish();
        fingerprinter.add(write, draft.placedByHand());
        writes.add(write);
      } catch (SluiceException refusal) {
        throw part.locate().apply(refusal);
      }
    }
    return new Reading(writes, fingerprinter.finish(transaction.commit()));
  }

  /** A draft for a topic with every partition and no rules, at a time that nothing is ahead of. */
  private Draft uncheckedDraft(Part part) {
    var topic = new Topic(NO_ID, part.topic(), Integer.MAX_VALUE, takesAnything);
    return new Draft(topic, limits, new RoundRobin(1), END_OF_TIME, part.sourceBytes());
  }

  private Topic findOr(String name, Function<String, Topic> missing) {
    try {
      return topics.get(name);
    } catch (SluiceException e) {
      if (e.code() != ErrorCode.TOPIC_NOT_FOUND) {
        throw e;
      }
      return missing.apply(name);
    }
  }

  private static <T> T askEngine(Supplier<T> call) {
    try {
      return call.get();
    } catch (SluiceException refusal) {
      throw refusal;
    } catch (RuntimeException e) {
      throw Ingest.engineFailed(e);
    }
  }
}
