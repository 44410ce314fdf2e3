package dev.sluice.testkit.process;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.springframework.util.FileSystemUtils;

/**
 * The built jar, unpacked as in the image, with a class-data archive that halves the time of a
 * start. The JVM cannot archive classes from the nested jars of the original. Both are made once
 * for each build of the jar, under a file lock, since several test programs may run at once.
 */
final class UnpackedJar {
  private static final Path FOLDER = Path.of("target", "unpacked").toAbsolutePath();
  private static final Path ARCHIVE = FOLDER.resolve("sluice.jsa");
  private static final Path STAMP = FOLDER.resolve("made-from");
  private static final String UNPACKED = FOLDER.resolve("sluice.jar").toString();

  /** A JVM that cannot write or use an archive does without, and must not say so in the output. */
  private static final String QUIET = "-Xlog:cds*=off";

  private UnpackedJar() {}

  /** The arguments that take the place of {@code -jar} and the jar. */
  static synchronized List<String> launcher(Path jar) {
    try (var lock = FileChannel.open(FOLDER.resolveSibling("unpacked.lock"), CREATE, WRITE)) {
      lock.lock();
      String stamp = Files.getLastModifiedTime(jar) + " " + ChildJvm.JAVA;
      if (!Files.exists(STAMP) || !Files.readString(STAMP).equals(stamp)) {
        make(jar);
        Files.writeString(STAMP, stamp);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return List.of("-XX:SharedArchiveFile=" + ARCHIVE, QUIET, "-jar", UNPACKED);
  }

  private static void make(Path jar) throws IOException {
    FileSystemUtils.deleteRecursively(FOLDER);
    Files.createDirectories(FOLDER);
    run("-Djarmode=tools", "-jar", jar.toString(), "extract", "--force", "--destination", ".");
    run(
        "-XX:ArchiveClassesAtExit=" + ARCHIVE,
        QUIET,
        "-Djava.io.tmpdir=" + FOLDER,
        "-Dspring.context.exit=onRefresh",
        "-jar",
        UNPACKED,
        "--server.port=0");
  }

  private static void run(String... arguments) throws IOException {
    var command = new ArrayList<>(List.of(ChildJvm.JAVA));
    command.addAll(ChildJvm.QUICK_START);
    command.addAll(List.of(arguments));
    Path output = FOLDER.resolveSibling("unpacked.log");
    Process process =
        new ProcessBuilder(command)
            .directory(FOLDER.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      int exitCode = process.onExit().orTimeout(5, TimeUnit.MINUTES).join().exitValue();
      assertThat(exitCode).as("the exit code of %s. See %s", command, output).isZero();
    } finally {
      process.destroyForcibly();
    }
  }
}
