package dev.sluice.api.http.tomcat;

import dev.sluice.memory.ConnectionFootprint;
import dev.sluice.memory.MemoryLease;
import dev.sluice.memory.MemoryPool;
import dev.sluice.memory.MemoryUse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * The bytes of a response that its socket has not taken yet. They are charged to the pool, and so
 * are the request's buffers, which Tomcat keeps until the last is sent. Not thread-safe.
 */
final class SendBacklog {
  /** Writes as much as the socket takes at once. */
  interface NonBlockingWriter {
    void write(ByteBuffer bytes) throws IOException;
  }

  private final Queue<ByteBuffer> pieces = new ArrayDeque<>(0);
  private final MemoryLease lease;
  private final long requestBytes;

  SendBacklog(MemoryPool pool, ConnectionFootprint footprint) {
    lease = pool.lease(MemoryUse.RESPONSES);
    requestBytes = footprint.requestBytes();
  }

  boolean isEmpty() {
    return pieces.isEmpty();
  }

  /** Copies all that remains in the buffer. */
  void add(ByteBuffer bytes) throws IOException {
    if (!lease.tryTake(bytes.remaining() + (pieces.isEmpty() ? requestBytes : 0))) {
      throw new IOException("The heap has no room for another response that waits for its client");
    }
    pieces.add(ByteBuffer.allocate(bytes.remaining()).put(bytes).flip());
  }

  /** Returns whether all is sent. */
  boolean sendTo(NonBlockingWriter socket) throws IOException {
    for (ByteBuffer piece = pieces.peek(); piece != null; piece = pieces.peek()) {
      socket.write(piece);
      if (piece.hasRemaining()) {
        return false;
      }
      lease.giveBack(pieces.remove().capacity());
    }
    clear();
    return true;
  }

  void clear() {
    pieces.clear();
    lease.giveBackAll();
  }
}
