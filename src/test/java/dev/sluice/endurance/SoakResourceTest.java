package dev.sluice.endurance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SoakResourceTest {
  @Test
  void aWarmUpAndASpikeAreFlatButASteadyLeakIsNot() {
    assertThat(SoakResource.isFlat(List.of(10L, 50L, 90L, 100L, 104L, 98L, 101L, 300L, 99L)))
        .isTrue();
    assertThat(SoakResource.isFlat(LongStream.range(0, 9).map(i -> 100 + 5 * i).boxed().toList()))
        .isFalse();
  }
}
