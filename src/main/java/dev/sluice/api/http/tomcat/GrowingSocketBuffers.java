package dev.sluice.api.http.tomcat;

import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import org.apache.tomcat.util.net.SocketBufferHandler;

/**
 * A connection's buffers, of which the one for writing widens once a response has overflowed it.
 *
 * <p>Tomcat makes a system call for each buffer of a response, and has one size for all
 * connections. Wide buffers for tens of thousands of waiting polls would fill the heap, and a
 * narrow one costs a busy stream much of its throughput. So each starts narrow, and a limited
 * number become wide until they close. Others that overflow get the usual size, until that response
 * has been sent.
 */
final class GrowingSocketBuffers extends SocketBufferHandler {
  static final int NARROW_BYTES = 2 * 1024;
  static final int WIDE_BYTES = 64 * 1024;

  private final int usualBytes;
  private final Semaphore wideBuffers;
  private volatile SocketBufferHandler writes;
  private volatile boolean overflowed;
  private boolean settled; // Guarded by this, like holdsPermit.
  private boolean holdsPermit;

  GrowingSocketBuffers(int readBytes, int usualBytes, Semaphore wideBuffers) {
    super(readBytes, 0, /* direct= */ false);
    this.writes = new SocketBufferHandler(0, NARROW_BYTES, /* direct= */ false);
    this.usualBytes = usualBytes;
    this.wideBuffers = wideBuffers;
  }

  @Override
  public void configureWriteBufferForWrite() {
    if (overflowed && writes.isWriteBufferEmpty()) {
      overflowed = false;
      widen();
    }
    writes.configureWriteBufferForWrite();
  }

  @Override
  public void configureWriteBufferForRead() {
    writes.configureWriteBufferForRead();
    ByteBuffer buffer = writes.getWriteBuffer();
    overflowed |= buffer.limit() == buffer.capacity() && buffer.capacity() < WIDE_BYTES;
  }

  @Override
  public boolean isWriteBufferWritable() {
    return writes.isWriteBufferWritable();
  }

  @Override
  public ByteBuffer getWriteBuffer() {
    return writes.getWriteBuffer();
  }

  @Override
  public boolean isWriteBufferEmpty() {
    return writes.isWriteBufferEmpty();
  }

  @Override
  public void reset() {
    super.reset();
    writes.reset();
  }

  @Override
  public void expand(int bytes) {
    super.expand(bytes);
    writes.expand(bytes);
  }

  /** Between requests, goes back to the size that the heap's pool has been charged for. */
  synchronized void narrow() {
    if (!holdsPermit
        && writes.getWriteBuffer().capacity() > NARROW_BYTES
        && writes.isWriteBufferEmpty()) {
      overflowed = false;
      writes = new SocketBufferHandler(0, NARROW_BYTES, /* direct= */ false);
    }
  }

  /** The connection has closed, perhaps on another thread than the one that writes. */
  @Override
  public synchronized void free() {
    settled = true;
    if (holdsPermit) {
      holdsPermit = false;
      wideBuffers.release();
    }
  }

  private synchronized void widen() {
    if (!settled && wideBuffers.tryAcquire()) {
      settled = true;
      holdsPermit = true;
      writes = new SocketBufferHandler(0, WIDE_BYTES, /* direct= */ false);
    } else if (writes.getWriteBuffer().capacity() < usualBytes) {
      writes = new SocketBufferHandler(0, usualBytes, /* direct= */ false);
    }
  }
}
