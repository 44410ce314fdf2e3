package dev.sluice.embedded.journal;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.disk.DiskFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * The journal's directory. Each file is named for its first sequence, and ends where the next
 * begins.
 *
 * <p>A file that a checkpoint covers is kept, to be renamed and written over: a sync that changes
 * no file size is about three times as fast. What it still holds has lower sequences, and so is
 * never taken for an entry. Covered files are ignored at start-up, so deleting one needs no sync.
 */
public final class JournalFiles {
  private static final String SUFFIX = ".journal";

  private final Disk disk;
  private final Path directory;
  private final long salt;
  private long coveredThrough;

  /** The start of a file, up to this position. */
  public record FilePrefix(Path file, long endPosition) {}

  public JournalFiles(Disk disk, Path directory, long salt) {
    this.disk = disk;
    this.directory = directory;
    this.salt = salt;
  }

  /** Makes the empty journal of a new data directory. */
  public void initialize() throws IOException {
    disk.createDirectory(directory);
    resume(1).close();
  }

  /** Whether nothing was ever written here. */
  public boolean isUnused() throws IOException {
    for (long first : list()) {
      try (DiskFile file = open(first)) {
        if (first != 1 || file.size() > 0) {
          return false;
        }
      }
    }
    return true;
  }

  /** Deletes the files that a durable checkpoint covers, except perhaps one for reuse. */
  public synchronized void release(long checkpoint, boolean keepSpare) throws IOException {
    coveredThrough = checkpoint;
    List<Long> covered = covered();
    for (int i = keepSpare ? 1 : 0; i < covered.size(); i++) {
      disk.delete(path(covered.get(i)));
    }
  }

  /** The files that start-up reads. */
  public List<Path> pathsAfter(long checkpoint) throws IOException {
    return listAfter(checkpoint).stream().map(this::path).toList();
  }

  /**
   * Visits every entry after a checkpoint that can be read, stepping over damage.
   *
   * @return the last sequence that there is any sign of
   */
  public long forEachReadable(long checkpoint, JournalReplayReader.EntryHandler handler)
      throws IOException {
    long last = checkpoint;
    for (long first : listAfter(checkpoint)) {
      try (var reader = new EntryReader(this, first)) {
        do {
          reader.forEachRemaining(handler);
        } while (reader.skipDamage());
        last = Math.max(last, reader.nextSequence() - 1);
      }
    }
    return last;
  }

  /**
   * The file prefixes that hold the entries from a checkpoint up to this one. A writer may go on
   * meanwhile, since it never changes an entry. The first file, which may have no entry, is always
   * there.
   */
  public List<FilePrefix> prefixes(long checkpoint, long sequence) throws IOException {
    var prefixes = new ArrayList<FilePrefix>();
    long next = checkpoint + 1;
    while (next <= sequence) {
      long first = next;
      try (var reader = new EntryReader(this, first)) {
        while (next <= sequence && reader.next() != null) {
          next++;
        }
        prefixes.add(new FilePrefix(path(first), reader.position()));
      } catch (NoSuchFileException e) {
        // The entry is neither in the file before, nor the first of one.
      }
      if (next == first) {
        throw new DamagedJournalException("entry " + next + " cannot be read");
      }
    }
    return prefixes.isEmpty() ? List.of(new FilePrefix(path(next), 0)) : prefixes;
  }

  /** Starts the file for the entries from this sequence on. */
  synchronized DiskFile begin(long firstSequence) throws IOException {
    List<Long> spares = covered();
    if (!spares.isEmpty()) {
      disk.rename(path(spares.get(0)), path(firstSequence));
    }
    return resume(firstSequence);
  }

  /** Opens a file for writing, once its name is durable. */
  DiskFile resume(long firstSequence) throws IOException {
    DiskFile file = disk.openOrCreate(path(firstSequence));
    try {
      disk.syncDirectory(directory);
      return file;
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  DiskFile open(long firstSequence) throws IOException {
    return disk.open(path(firstSequence));
  }

  /** The first sequence of each file, rising. */
  private List<Long> list() throws IOException {
    return disk.list(directory).stream()
        .filter(name -> name.matches("0[0-8]\\d{18}\\" + SUFFIX))
        .map(name -> Long.parseLong(name.substring(0, name.length() - SUFFIX.length())))
        .toList();
  }

  /** The same, for the files that hold the entries after a checkpoint. */
  List<Long> listAfter(long checkpoint) throws IOException {
    return list().stream().filter(first -> first > checkpoint).toList();
  }

  Path path(long firstSequence) {
    return directory.resolve(String.format(Locale.ROOT, "%020d%s", firstSequence, SUFFIX));
  }

  long salt() {
    return salt;
  }

  /** A checkpoint always starts a file, so one that starts at or below it also ends there. */
  private List<Long> covered() throws IOException {
    return list().stream().filter(first -> first <= coveredThrough).toList();
  }
}
