package dev.sluice.engine;

import java.util.function.UnaryOperator;

/**
 * How much a read or poll may return, and how long it may wait for its first record.
 *
 * @param maxBytes counts keys, values and headers, and never holds back the first record
 * @param screen for a poll: ends a slice before a record that cannot be sent, or refuses it if that
 *     is its first. It runs before anything is delivered, so no position passes such a record
 * @param tentative for a poll whose client has no cursor: until {@link Consumers#markSent},
 *     whatever would acknowledge its delivery has it delivered again instead
 * @param memory may lower {@code maxBytes} at the moment of reading
 */
public record FetchOptions(
    int maxRecords,
    int maxBytes,
    int waitMs,
    UnaryOperator<RecordSlice> screen,
    boolean tentative,
    ReadMemory memory) {
  public FetchOptions(int maxRecords, int maxBytes, int waitMs, UnaryOperator<RecordSlice> screen) {
    this(maxRecords, maxBytes, waitMs, screen, false, ReadMemory.UNLIMITED);
  }

  public FetchOptions(int maxRecords, int maxBytes, int waitMs) {
    this(maxRecords, maxBytes, waitMs, UnaryOperator.identity());
  }

  public FetchOptions withoutWaiting() {
    return new FetchOptions(maxRecords, maxBytes, 0, screen, tentative, memory);
  }

  public FetchOptions borrowingFrom(ReadMemory lender) {
    return new FetchOptions(maxRecords, maxBytes, waitMs, screen, tentative, lender);
  }

  /** Borrows the memory for a read that is about to happen, and returns its limit in bytes. */
  public int borrowBytes() {
    return memory.borrow(maxBytes);
  }

  public FetchOptions asTentative() {
    return new FetchOptions(maxRecords, maxBytes, waitMs, screen, true, memory);
  }
}
