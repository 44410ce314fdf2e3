package dev.sluice.embedded.journal;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads the entries after a checkpoint and changes nothing: for a backup, or past damage. */
public final class JournalScanner {
  private final JournalFiles files;
  private final long checkpoint;

  /** The start of a file, up to this position. */
  public record FilePrefix(Path file, long endPosition) {}

  public JournalScanner(JournalFiles files, long checkpoint) {
    this.files = files;
    this.checkpoint = checkpoint;
  }

  /** The files that start-up reads. */
  public List<Path> paths() throws IOException {
    return files.listAfter(checkpoint).stream().map(files::path).toList();
  }

  /**
   * Visits every entry that can be read, stepping over damage.
   *
   * @return the last sequence that there is any sign of
   */
  public long forEachReadable(JournalReplay.EntryHandler handler) throws IOException {
    long last = checkpoint;
    for (long first : files.listAfter(checkpoint)) {
      try (var reader = new EntryReader(files, first)) {
        do {
          reader.forEachRemaining(handler);
        } while (reader.skipDamage());
        last = Math.max(last, reader.nextSequence() - 1);
      }
    }
    return last;
  }

  /**
   * The file prefixes that hold the entries up to this one. A writer may go on meanwhile, since it
   * never changes an entry. The first file, which may have no entry, is always there.
   */
  public List<FilePrefix> through(long sequence) throws IOException {
    var prefixes = new ArrayList<FilePrefix>();
    long next = checkpoint + 1;
    while (next <= sequence) {
      long first = next;
      try (var reader = new EntryReader(files, first)) {
        while (next <= sequence && reader.next() != null) {
          next++;
        }
        prefixes.add(new FilePrefix(files.path(first), reader.position()));
      } catch (NoSuchFileException e) {
        // The entry is neither in the file before, nor the first of one.
      }
      if (next == first) {
        throw new DamagedJournalException("entry " + next + " cannot be read");
      }
    }
    return prefixes.isEmpty() ? List.of(new FilePrefix(files.path(next), 0)) : prefixes;
  }
}
