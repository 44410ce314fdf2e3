package dev.sluice.embedded.powerloss;

/** One of the engine's threads, or a caller's. */
enum Actor {
  START_UP,
  /** A produce, a commit or a read. It waits for no other actor. */
  CLIENT,
  /** A change to a topic. It waits for the writer. */
  ADMIN,
  WRITER,
  CHECKPOINTER,
  /** It waits for the writer and for checkpoints. */
  CLEANER,
  /** It waits for the writer and for a checkpoint. */
  SHUTDOWN
}
