package dev.sluice.embedded.disk;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;

/** An open file. Any number of threads may use it at once, and an interrupt does not close it. */
public interface DiskFile extends Closeable {
  long size() throws IOException;

  /** Fills the buffer, or throws {@link EOFException}. */
  void read(ByteBuffer into, long position) throws IOException;

  /** Writes all that remains in the buffer. */
  void write(ByteBuffer from, long position) throws IOException;

  /** Cuts the file to this size if it is larger. */
  void truncate(long size) throws IOException;

  /** Makes the contents and the size durable. */
  void sync() throws IOException;
}
