package dev.sluice.embedded.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.disk.Disk;
import dev.sluice.disk.DiskFile;
import dev.sluice.embedded.DataDirectoryException;
import dev.sluice.journal.JournalFiles;
import java.io.Closeable;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A locked data directory of a format that this release knows.
 *
 * <pre>
 * sluice.properties  the format version, the cluster id and the journal's salt; written last, once
 * sluice.lock        locked while a process uses the directory
 * journal/  store/  topics/
 * </pre>
 */
public final class DataDirectory implements Closeable {
  public static final int FORMAT_VERSION = 1;
  static final String IDENTITY_FILE = "sluice.properties";
  static final String LOCK_FILE = "sluice.lock";
  private static final int MAX_IDENTITY_BYTES = 4096;

  private final Disk disk;
  private final Path root;
  private final Closeable lock;
  private final Identity identity;

  private record Identity(String clusterId, long salt) {}

  private DataDirectory(Disk disk, Path root, Closeable lock, Identity identity) {
    this.disk = disk;
    this.root = root;
    this.lock = lock;
    this.identity = identity;
  }

  /** Opens the directory, and sets it up if it is new. */
  static DataDirectory openOrCreate(Platform platform, Path root) throws IOException {
    Disk disk = platform.disk();
    // A newer format is refused before even the lock file is touched.
    if (readIdentity(disk, root) == null) {
      createDirectories(disk, root);
    }
    Closeable lock = disk.tryLock(root.resolve(LOCK_FILE));
    if (lock == null) {
      throw new DataDirectoryException(
          "The data directory %s is in use by another Sluice. Stop that one, or set sluice.data-dir to another directory."
              .formatted(root));
    }
    try {
      Identity identity = readIdentity(disk, root);
      if (identity == null) {
        identity = initialize(platform, root);
      }
      disk.syncDirectory(root); // Also when an earlier start died just short of this.
      return new DataDirectory(disk, root, lock, identity);
    } catch (IOException | RuntimeException e) {
      lock.close();
      throw e;
    }
  }

  /** Locks a directory that is already set up, for a command. */
  static DataDirectory openExisting(Disk disk, Path root) throws IOException {
    Identity identity = Files.isDirectory(root) ? readIdentity(disk, root) : null;
    if (identity == null) {
      throw new DataDirectoryException(
          "%s has no %s. Name a data directory, or restore that file from a backup."
              .formatted(root, IDENTITY_FILE));
    }
    Closeable lock = disk.tryLock(root.resolve(LOCK_FILE));
    if (lock == null) {
      throw new DataDirectoryException(
          "The data directory %s is in use. Stop Sluice first, or name a backup.".formatted(root));
    }
    return new DataDirectory(disk, root, lock, identity);
  }

  public Path root() {
    return root;
  }

  public String clusterId() {
    return identity.clusterId();
  }

  Path topics() {
    return root.resolve("topics");
  }

  Path store() {
    return root.resolve("store");
  }

  Path partition(String stem, int partition) {
    return topics().resolve(stem + "-" + partition);
  }

  JournalFiles journal() {
    return new JournalFiles(disk, root.resolve("journal"), identity.salt());
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }

  /** The last directory that exists may be one that an earlier start made, and did not sync. */
  static void createDirectories(Disk disk, Path directory) throws IOException {
    Path parent = directory.getParent();
    if (parent == null) {
      return;
    }
    if (!disk.exists(directory)) {
      createDirectories(disk, parent);
      disk.createDirectory(directory);
    }
    if (disk.canChange(parent)) {
      disk.syncDirectory(parent);
    }
  }

  private static Identity initialize(Platform platform, Path root) throws IOException {
    Disk disk = platform.disk();
    var identity = new Identity(platform.newId().toString(), platform.random().nextLong());
    var directory = new DataDirectory(disk, root, () -> {}, identity);
    if (!disk.list(directory.topics()).isEmpty() || !directory.journal().isUnused()) {
      throw new DataDirectoryException(
          "The data directory %s holds data but no %s. Restore that file from a backup, or set sluice.data-dir to another directory."
              .formatted(root, IDENTITY_FILE));
    }
    directory.journal().initialize();
    disk.createDirectory(directory.topics());
    platform.stores().open(directory.store(), true).close();

    String text =
        "# Sluice wrote this file and needs it unchanged.\nformat.version=%s\ncluster.id=%s\njournal.salt=%s\n"
            .formatted(FORMAT_VERSION, identity.clusterId(), identity.salt());
    Path draft = root.resolve(IDENTITY_FILE + ".new");
    try (DiskFile file = disk.openOrCreate(draft)) {
      file.truncate(0);
      file.write(ByteBuffer.wrap(text.getBytes(UTF_8)), 0);
      file.sync();
    }
    disk.syncDirectory(root); // The identity file vouches for the rest, so the rest goes first.
    disk.rename(draft, root.resolve(IDENTITY_FILE));
    return identity;
  }

  private static @Nullable Identity readIdentity(Disk disk, Path root) throws IOException {
    Path path = root.resolve(IDENTITY_FILE);
    if (!disk.exists(path)) {
      return null;
    }
    var values = new Properties();
    try (DiskFile file = disk.open(path)) {
      byte[] bytes = new byte[(int) Math.min(file.size(), MAX_IDENTITY_BYTES)];
      file.read(ByteBuffer.wrap(bytes), 0);
      values.load(new StringReader(new String(bytes, UTF_8)));
      int version = Integer.parseInt(values.getProperty("format.version", "").strip());
      if (version != FORMAT_VERSION) {
        throw new DataDirectoryException(
            "The data directory %s has format version %s, and this Sluice reads version %s. Run the release that wrote it, or a later one."
                .formatted(root, version, FORMAT_VERSION));
      }
      return new Identity(
          UUID.fromString(values.getProperty("cluster.id", "")).toString(),
          Long.parseLong(values.getProperty("journal.salt", "")));
    } catch (IllegalArgumentException e) {
      throw new DataDirectoryException(path + " is damaged. Restore it from a backup.", e);
    }
  }
}
