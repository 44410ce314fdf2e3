package dev.sluice.history;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The short form of {@link ExactlyOnce}. */
@Tag("long")
class ExactlyOnceIT {
  @Test
  void everyTransferMovesOnceWhateverFails(@TempDir Path folder) throws Exception {
    ExactlyOnce.run(folder, 4_000, 1, 1).verify();
  }
}
