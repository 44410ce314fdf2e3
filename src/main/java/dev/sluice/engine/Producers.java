package dev.sluice.engine;

import java.util.concurrent.CompletableFuture;

/** Writing records. */
public interface Producers {
  /**
   * Writes records that the caller has validated against {@code write.topic()}. Blocks while the
   * write buffer is full, for a bounded time. The future completes as {@code acks} says.
   */
  CompletableFuture<Written> produce(Write write, Acks acks);

  /** When a produce is answered. */
  enum Acks {
    /** Once it is queued. */
    NONE,
    /** Once it would survive the end of this process. */
    LEADER,
    /** Once it is as durable as the engine can make it, and can be read. */
    ALL
  }

  /** Records for the topic whose partition count and settings they were checked against. */
  record Write(Topic topic, NewRecords records) {}
}
