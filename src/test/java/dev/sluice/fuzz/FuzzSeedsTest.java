package dev.sluice.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** CI does not fuzz, so this keeps the targets in working order. */
class FuzzSeedsTest {
  @Test
  void everyTargetPassesOnItsSeeds() throws IOException {
    assertThat(ProduceFuzzer.seeds()).isNotEmpty().allSatisfy(ProduceFuzzer::fuzzerTestOneInput);
    for (byte[] seed : BatchFuzzer.seeds()) {
      BatchFuzzer.fuzzerTestOneInput(seed);
    }
    for (byte[] seed : JournalFuzzer.seeds()) {
      JournalFuzzer.fuzzerTestOneInput(seed);
    }
  }
}
