package dev.sluice.testkit.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.embedded.disk.LocalDisk;
import dev.sluice.embedded.log.SegmentFileName;
import dev.sluice.embedded.tools.DirectoryRepair;
import dev.sluice.embedded.tools.DirectoryVerifier;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The base of a test of verify or repair. */
public abstract class OfflineToolScenario extends StorageScenario {
  /** Every file under a directory with its contents, to show that nothing has changed. */
  public static Map<Path, ByteBuffer> filesUnder(Path root) throws IOException {
    var files = new TreeMap<Path, ByteBuffer>();
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        files.put(file, ByteBuffer.wrap(Files.readAllBytes(file)));
      }
    }
    return files;
  }

  /** Damages the record that {@link TestStorage#fill} wrote at an offset. */
  public static void damage(Path file, long offset) throws IOException {
    TestStorage.flipByte(
        file, Files.readString(file, ISO_8859_1).indexOf(TestStorage.valueOf(offset)));
  }

  /** Runs verify, which must change nothing, and returns what it said. */
  public String verify(boolean sound) throws IOException {
    Map<Path, ByteBuffer> before = filesUnder(directory);
    var findings = new RecordedReport();
    assertThat(DirectoryVerifier.run(directory, findings)).as("%s", findings).isEqualTo(sound);
    assertThat(filesUnder(directory)).isEqualTo(before);
    return findings.toString();
  }

  /** Runs repair, which must leave the directory sound or unchanged, and returns what it said. */
  public String repair(boolean cutJournal, boolean succeeds) throws IOException {
    Map<Path, ByteBuffer> before = filesUnder(directory);
    var findings = new RecordedReport();
    assertThat(DirectoryRepair.run(new LocalDisk(), directory, cutJournal, findings))
        .as("%s", findings)
        .isEqualTo(succeeds);
    if (succeeds) {
      verify(true);
    } else {
      assertThat(filesUnder(directory)).isEqualTo(before);
    }
    return findings.toString();
  }

  /** Ten batches of ten records, three to a segment. */
  public void fillSegments() {
    data.create("t", "segment.bytes=3500", "index.interval.bytes=100");
    for (int batch = 0; batch < 10; batch++) {
      data.fill("t", 10);
      data.checkpoint();
    }
  }

  public Path segment(long baseOffset) {
    return SegmentFileName.of(baseOffset).get(0).in(directory.resolve("topics/t-0"));
  }
}
