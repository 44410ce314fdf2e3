package dev.sluice.embedded.directory;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.embedded.disk.Disk;
import dev.sluice.embedded.disk.DiskFile;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Properties;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * What {@code sluice.properties} says of a data directory.
 *
 * <p>The file has a checksum because under a wrong salt no journal entry is valid, and start-up
 * would take them all for a torn tail. It is the CRC-32C of the cluster id's 16 bytes and the
 * salt's 8, so a copy whose line ends have changed is still good.
 */
public record DirectoryIdentity(int formatVersion, UUID clusterId, long salt) {
  public static final String FILE = "sluice.properties";
  private static final int MAX_BYTES = 4096;

  /** The file's contents. */
  public String text() {
    return "# Sluice wrote this file and needs it unchanged.\nformat.version=%s\ncluster.id=%s\njournal.salt=%s\nchecksum=%s\n"
        .formatted(formatVersion, clusterId, salt, checksum());
  }

  /** Returns null if the directory has no such file. */
  static @Nullable DirectoryIdentity read(Disk disk, Path root) throws IOException {
    Path path = root.resolve(FILE);
    if (!disk.exists(path)) {
      return null;
    }
    var values = new Properties();
    try (DiskFile file = disk.open(path)) {
      byte[] bytes = new byte[(int) Math.min(file.size(), MAX_BYTES)];
      file.read(ByteBuffer.wrap(bytes), 0);
      values.load(new StringReader(new String(bytes, UTF_8)));
      int version = Integer.parseInt(values.getProperty("format.version", "").strip());
      if (version < 1 || version > DataDirectory.FORMAT_VERSION) {
        throw new DataDirectoryException(
            "The data directory %s has format version %s, and this Sluice reads versions 1 to %s. Run the release that wrote it, or a later one."
                .formatted(root, version, DataDirectory.FORMAT_VERSION));
      }
      var identity =
          new DirectoryIdentity(
              version,
              UUID.fromString(values.getProperty("cluster.id", "")),
              Long.parseLong(values.getProperty("journal.salt", "")));
      if (!identity.checksum().equals(values.getProperty("checksum"))) {
        throw new IllegalArgumentException("The checksum does not match");
      }
      return identity;
    } catch (IllegalArgumentException e) {
      throw new DataDirectoryException(path + " is damaged. Restore it from a backup.", e);
    }
  }

  private String checksum() {
    var crc = new CRC32C();
    crc.update(
        ByteBuffer.allocate(3 * Long.BYTES)
            .putLong(clusterId.getMostSignificantBits())
            .putLong(clusterId.getLeastSignificantBits())
            .putLong(salt)
            .flip());
    return HexFormat.of().toHexDigits((int) crc.getValue());
  }
}
