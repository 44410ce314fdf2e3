package dev.sluice.http.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.Fetch;
import dev.sluice.engine.Limits;
import dev.sluice.memory.MemoryPool;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FetchesTest {
  private final Fetches fetches = new Fetches(Limits.DEFAULTS, new MemoryPool());

  @Test
  void hugeFetchesShrinkAsMemoryIsLentAndRecoverOnceItIsBack() {
    var huge = new Fetch(500, Integer.MAX_VALUE, 0);
    List<Fetch> granted = Stream.generate(() -> fetches.reserve(huge)).limit(200).toList();

    assertThat(granted.stream().mapToLong(Fetch::maxBytes).sum())
        .isLessThan(Runtime.getRuntime().maxMemory() / 5);
    assertThat(granted.get(199).maxBytes()).isPositive().isLessThan(granted.get(0).maxBytes());

    granted.forEach(fetches::release);
    assertThat(fetches.reserve(huge)).isEqualTo(granted.get(0));
  }
}
