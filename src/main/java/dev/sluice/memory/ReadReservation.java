package dev.sluice.memory;

import dev.sluice.engine.ReadMemory;

/**
 * What one request has borrowed for its records. A reservation shrinks as the memory for responses
 * fills, so a response is then shorter than {@code maxBytes} allows.
 */
public final class ReadReservation implements ReadMemory, AutoCloseable {
  /** A reservation takes this part of the room at most: the rendered records may wait there too. */
  private static final int ROOM_DIVISOR = 8;

  /** What a read gets however full the pool is. The threads that read bound the sum. */
  private static final int LEAST_BYTES = 64 * 1024;

  private final MemoryPool.Share memory;
  private long held;
  private boolean closed;

  public ReadReservation(MemoryPool pool) {
    memory = pool.responses();
  }

  @Override
  public synchronized int borrow(int wantedBytes) {
    giveBack();
    if (!closed) {
      held = memory.takeUpTo(wantedBytes, ROOM_DIVISOR);
    }
    return (int) Math.max(held, Math.min(wantedBytes, LEAST_BYTES));
  }

  @Override
  public synchronized void giveBack() {
    if (held > 0) {
      memory.giveBack(held);
      held = 0;
    }
  }

  /** The engine may still be reading for a request that has ended, and must borrow no more. */
  @Override
  public synchronized void close() {
    closed = true;
    giveBack();
  }
}
