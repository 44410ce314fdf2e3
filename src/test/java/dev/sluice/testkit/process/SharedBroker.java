package dev.sluice.testkit.process;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.springframework.util.FileSystemUtils;

/** One broker for all the tests in this JVM. It starts when first needed, and nobody stops it. */
public final class SharedBroker {
  /** Nearly every test creates a topic, for which a broker makes and syncs several files. */
  private static final Path MEMORY = Path.of("/dev/shm");

  private static BrokerProcess broker;

  private SharedBroker() {}

  public static synchronized BrokerProcess get() {
    if (broker == null) {
      Path folder = newFolder();
      BrokerProcess single = BrokerProcess.single(folder);
      Optional.ofNullable(System.getProperty("test.kafka.release")).ifPresent(single::release);
      Runtime.getRuntime()
          .addShutdownHook(
              new Thread(
                  () -> {
                    single.close();
                    FileSystemUtils.deleteRecursively(folder.toFile());
                  }));
      broker =
          single
              .settings(
                  "log.index.size.max.bytes=65536", "log.cleaner.dedupe.buffer.size=" + (8 << 20))
              .start();
    }
    return broker;
  }

  private static Path newFolder() {
    try {
      boolean inMemory = Files.isWritable(MEMORY) && MEMORY.toFile().getUsableSpace() > 2L << 30;
      return inMemory
          ? Files.createTempDirectory(MEMORY, "sluice-broker-")
          : Files.createTempDirectory("sluice-broker-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
