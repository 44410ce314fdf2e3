package dev.sluice.kafka.producer;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Refusals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The producers for which this replica has a client. Each costs a thread, some sockets and the
 * buffers of its largest request, so the idle ones are closed, the longest idle first, when there
 * are too many. That loses nothing: the next request makes a new one.
 */
final class Seats implements AutoCloseable {
  private static final Duration LONGEST_IDLE = Duration.ofMinutes(5);
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

  private final int mostClients;
  private final long mostBytes;
  private final Map<String, Seat> seats = new LinkedHashMap<>(16, 0.75f, true);
  private long bytes;
  private boolean closed;

  Seats(int mostClients, long mostBytes) {
    this.mostClients = mostClients;
    this.mostBytes = mostBytes;
  }

  /** Takes a step when it is this thread's turn with a producer. */
  <T> T with(String id, Function<Seat, T> step) {
    Seat seat = enter(id);
    try {
      if (!Deadline.after(LONGEST_WAIT).lock(seat.turn)) {
        throw ErrorCode.OVERLOADED.because(
            "The producer's earlier requests are still under way. Try again shortly.");
      }
      try {
        return step.apply(seat);
      } finally {
        seat.turn.unlock();
      }
    } finally {
      leave(seat);
      trim();
    }
  }

  /** Closes the clients that are too many or have been idle too long. */
  void trim() {
    surplus().forEach(Seat::vacate);
  }

  /** A client that is in use is closed when its request ends. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    trim();
  }

  private synchronized Seat enter(String id) {
    if (closed) {
      throw Refusals.shuttingDown();
    }
    Seat seat = seats.computeIfAbsent(id, Seat::new);
    seat.users++;
    return seat;
  }

  private synchronized void leave(Seat seat) {
    if (--seat.users == 0) {
      bytes -= seat.countedBytes;
      seat.countedBytes = seat.client == null ? 0 : seat.client.retainedBytes();
      bytes += seat.countedBytes;
      seat.leftAtNanos = System.nanoTime();
      if (seat.client == null) {
        seats.remove(seat.id);
      }
    }
  }

  private synchronized List<Seat> surplus() {
    var surplus = new ArrayList<Seat>();
    long oldest = System.nanoTime() - LONGEST_IDLE.toNanos();
    for (Iterator<Seat> each = seats.values().iterator(); each.hasNext(); ) {
      Seat seat = each.next();
      if (seat.users > 0) {
        continue;
      }
      boolean crowded = closed || seats.size() > mostClients || bytes > mostBytes;
      if (!crowded && seat.leftAtNanos - oldest > 0) {
        break;
      }
      each.remove();
      bytes -= seat.countedBytes;
      surplus.add(seat);
    }
    return surplus;
  }
}
