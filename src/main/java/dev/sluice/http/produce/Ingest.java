package dev.sluice.http.produce;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Producers.Acks;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicConfig;
import dev.sluice.engine.Topics;
import dev.sluice.engine.Written;
import dev.sluice.security.Caller;
import dev.sluice.security.Right;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** The engine's side of a produce: finds the topic, and hands its records over. */
@Component
public final class Ingest {
  private static final int CREATED_PARTITIONS = 1;
  private static final UUID NO_ID = new UUID(0, 0);

  private final Topics topics;
  private final Producers producers;
  private final Limits limits;
  private final boolean autoCreate;
  private final RoundRobin roundRobin;

  Ingest(Topics topics, Producers producers, Limits limits, ProduceOptions options) {
    this.topics = topics;
    this.producers = producers;
    this.limits = limits;
    this.autoCreate = options.autoCreateTopics();
    this.roundRobin = new RoundRobin(limits.partitions());
  }

  /**
   * The records that {@code reader} puts in a draft, for the topic as it is now. A topic that may
   * be created is created only for records that it would take, so the reader may run twice.
   */
  public Write prepare(String name, int sourceBytes, Consumer<Draft> reader, Caller caller) {
    Topic topic;
    try {
      topic = topics.get(name);
    } catch (SluiceException e) {
      if (!autoCreate || e.code() != ErrorCode.TOPIC_NOT_FOUND) {
        throw e;
      }
      reader.accept(draft(planned(name, caller), sourceBytes));
      topic = create(name);
    }
    Draft draft = draft(topic, sourceBytes);
    reader.accept(draft);
    return draft.finish();
  }

  /** Hands the records to the engine. The future completes as {@code acks} says. */
  public CompletableFuture<Written> start(Write write, Acks acks) {
    return refusingOrFailing(() -> producers.produce(write, acks));
  }

  public static Written await(CompletableFuture<Written> written) {
    return refusingOrFailing(() -> SluiceException.await(written));
  }

  /** What {@link #await} throws for a write that has failed. */
  static Throwable failureOf(CompletableFuture<Written> failed) {
    try {
      await(failed);
      return new IllegalStateException("The write has not failed");
    } catch (RuntimeException | Error failure) {
      return failure;
    }
  }

  private static <T> T refusingOrFailing(Supplier<T> engine) {
    try {
      return engine.get();
    } catch (SluiceException refusal) {
      throw refusal;
    } catch (RuntimeException e) {
      throw engineFailed(e);
    }
  }

  /** Whatever its type, a bug must not pass for the client's mistake: the outcome is unknown. */
  static IllegalStateException engineFailed(RuntimeException bug) {
    return new IllegalStateException("The engine failed while it held the records", bug);
  }

  /** The topic as {@link #create} would make it, unless the caller may not create it. */
  Topic planned(String name, Caller caller) {
    if (!caller.has(Right.ADMIN, name)) {
      throw ErrorCode.FORBIDDEN.because(
          "There is no topic '%s', and creating it takes the grant 'admin:%s'. Have it created first."
              .formatted(name, name));
    }
    return new Topic(NO_ID, name, CREATED_PARTITIONS, TopicConfig.defaults(limits));
  }

  Draft draft(Topic topic, int sourceBytes) {
    return new Draft(topic, limits, roundRobin, System.currentTimeMillis(), sourceBytes);
  }

  Topic create(String name) {
    try {
      return topics.create(new Topics.NewTopic(name, CREATED_PARTITIONS, null, Map.of())).topic();
    } catch (SluiceException e) {
      if (e.code() == ErrorCode.TOPIC_EXISTS) {
        return topics.get(name); // Another request was first.
      }
      throw e;
    }
  }
}
