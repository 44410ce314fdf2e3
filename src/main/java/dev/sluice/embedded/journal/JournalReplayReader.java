package dev.sluice.embedded.journal;

import dev.sluice.embedded.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The entries after a checkpoint, checked to be complete. Finding them changes nothing, so a
 * damaged journal stops start-up before any file is cut.
 *
 * <p>The first entry that cannot be read ends the journal if nothing shows that it was ever synced:
 * that is a torn tail, and nobody was told it was durable. Otherwise it is damage.
 */
public final class JournalReplayReader {
  private static final int REWRITE_BYTES = 256 * 1024;

  private final JournalFiles files;
  private final List<Long> firstSequences;
  private final long lastSequence;
  private final long syncedPosition;
  private final long endPosition;

  /** Takes each entry in order. The payload is valid only during the call. */
  public interface EntryHandler {
    void accept(long sequence, ByteBuffer payload) throws IOException;
  }

  private JournalReplayReader(JournalFiles files, List<Long> firstSequences, EntryReader last) {
    this.files = files;
    this.firstSequences = firstSequences;
    this.lastSequence = last.nextSequence() - 1;
    this.syncedPosition = last.syncedPosition();
    this.endPosition = last.position();
  }

  /**
   * Checks the journal.
   *
   * @param knownSynced a sequence that the journal is known, from elsewhere, to have reached
   */
  public static JournalReplayReader find(JournalFiles files, long checkpoint, long knownSynced)
      throws IOException {
    List<Long> needed = files.listAfter(checkpoint);
    if (needed.isEmpty() || needed.get(0) != checkpoint + 1) {
      throw new DamagedJournalException(
          files.path(checkpoint + 1) + ", which follows the store's last checkpoint, is missing");
    }
    for (int i = 0; ; i++) {
      try (var reader = new EntryReader(files, needed.get(i))) {
        while (reader.next() != null) {
          // Reading an entry checks it.
        }
        boolean isLast = i == needed.size() - 1;
        if (isLast
            ? reader.nextSequence() <= knownSynced || reader.nextWasSynced()
            : reader.nextSequence() != needed.get(i + 1)) {
          throw new DamagedJournalException(
              "entry %s, which had been synced, cannot be read at byte %s of %s"
                  .formatted(reader.nextSequence(), reader.position(), files.path(needed.get(i))));
        }
        if (isLast) {
          return new JournalReplayReader(files, needed, reader);
        }
      }
    }
  }

  /**
   * Cuts the torn tail and syncs the rest, which must happen before any entry is applied.
   *
   * <p>Entries not known to be synced are written again first: after a failed sync, Linux keeps
   * them in its cache as if they were on the disk.
   */
  public Journal resume() throws IOException {
    DiskFile file = files.resume(firstSequences.get(firstSequences.size() - 1));
    try {
      for (long at = syncedPosition; at < endPosition; at += REWRITE_BYTES) {
        ByteBuffer bytes = ByteBuffer.allocate((int) Math.min(REWRITE_BYTES, endPosition - at));
        file.read(bytes, at);
        file.write(bytes.flip(), at);
      }
      file.truncate(endPosition);
      file.sync();
      return new Journal(files, file, endPosition, lastSequence);
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  public void forEach(EntryHandler handler) throws IOException {
    for (long firstSequence : firstSequences) {
      try (var reader = new EntryReader(files, firstSequence)) {
        reader.forEachRemaining(handler);
      }
    }
  }
}
