package dev.sluice.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.RocksDB;

/**
 * Loads RocksDB's native library and deletes the unpacked copy at once. RocksDB alone would delete
 * it on exit, and so leave one in the temporary directory for every {@code kill -9}.
 */
final class RocksLibrary {
  private static boolean loaded;

  private RocksLibrary() {}

  static synchronized void load() throws IOException {
    if (loaded) {
      return;
    }
    Path directory = Files.createTempDirectory("sluice-rocksdb");
    try {
      NativeLibraryLoader.getInstance().loadLibrary(directory.toString());
      RocksDB.loadLibrary();
      loaded = true;
    } catch (UnsatisfiedLinkError e) {
      throw new IOException(
          "RocksDB's native library cannot be loaded (%s). Set java.io.tmpdir to a directory that allows executables"
              .formatted(e.getMessage()),
          e);
    } finally {
      try (Stream<Path> unpacked = Files.list(directory)) {
        unpacked.forEach(file -> file.toFile().delete()); // Windows refuses; it goes on exit there.
      }
      directory.toFile().delete();
    }
  }
}
