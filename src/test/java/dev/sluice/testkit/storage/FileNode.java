package dev.sluice.testkit.storage;

import java.io.EOFException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** A file's bytes. Each sector of an unsynced write, and each truncation, has its own fate. */
final class FileNode implements DiskNode {
  private static final int SECTOR_BYTES = 512;
  private static final double[] SURVIVAL_RATES = {0, 0.5, 0.9, 1};

  private final List<FileChange> unsynced = new ArrayList<>();
  private final Bytes durable = new Bytes();
  private Bytes cached = new Bytes();

  /** A write, or with no bytes a truncation. */
  @SuppressWarnings("ArrayRecordComponent") // Changes are never compared.
  private record FileChange(int position, byte @Nullable [] bytes) {
    void applyTo(Bytes target) {
      if (bytes == null) {
        target.resize(Math.min(target.size, position));
      } else {
        target.put(position, bytes, 0, bytes.length);
      }
    }
  }

  int size() {
    return cached.size;
  }

  void read(ByteBuffer into, int position) throws EOFException {
    if (into.remaining() > cached.size - position) {
      throw new EOFException("The file ends at byte " + cached.size);
    }
    into.put(cached.array, position, into.remaining());
  }

  void write(ByteBuffer from, int length, int position) {
    if (length > 0) {
      byte[] bytes = new byte[length];
      from.get(bytes);
      change(new FileChange(position, bytes));
    }
  }

  void truncate(int size) {
    if (size < cached.size) {
      change(new FileChange(size, null));
    }
  }

  void sync() {
    unsynced.forEach(change -> change.applyTo(durable));
    unsynced.clear();
    durable.resize(cached.size);
  }

  /** As on Linux, the pages that were not written now look clean, and no later sync writes them. */
  void failSync(Random random) {
    writeSomeBack(random, true);
  }

  @Override
  public void losePower(Random random) {
    writeSomeBack(random, false);
    if (cached.size > durable.size && random.nextInt(4) == 0) {
      durable.resize(cached.size); // The size arrived ahead of the bytes.
    }
    cached = durable.copy();
  }

  @Override
  public void evictCleanPages() {
    int size = cached.size;
    cached = durable.copy();
    unsynced.forEach(change -> change.applyTo(cached));
    cached.resize(size);
  }

  private void change(FileChange change) {
    change.applyTo(cached);
    unsynced.add(change);
  }

  private void writeSomeBack(Random random, boolean keepTruncations) {
    double rate = SURVIVAL_RATES[random.nextInt(SURVIVAL_RATES.length)];
    for (FileChange change : unsynced) {
      byte[] bytes = change.bytes();
      if (bytes == null) {
        if (keepTruncations || random.nextBoolean()) {
          change.applyTo(durable);
        }
        continue;
      }
      for (int at = 0; at < bytes.length; ) {
        int position = change.position() + at;
        int length = Math.min(bytes.length - at, SECTOR_BYTES - position % SECTOR_BYTES);
        if (random.nextDouble() < rate) {
          durable.put(position, bytes, at, length);
        }
        at += length;
      }
    }
    unsynced.clear();
  }

  /** A growing array. Everything past its size is zero. */
  private static final class Bytes {
    private byte[] array = {};
    private int size;

    void put(int position, byte[] source, int start, int length) {
      resize(Math.max(size, position + length));
      System.arraycopy(source, start, array, position, length);
    }

    void resize(int newSize) {
      if (newSize > array.length) {
        array = Arrays.copyOf(array, Math.max(newSize, 2 * array.length));
      } else if (newSize < size) {
        Arrays.fill(array, newSize, size, (byte) 0);
      }
      size = newSize;
    }

    Bytes copy() {
      var copy = new Bytes();
      copy.array = Arrays.copyOf(array, size);
      copy.size = size;
      return copy;
    }
  }
}
