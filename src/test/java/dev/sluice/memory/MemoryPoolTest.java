package dev.sluice.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.memory.MemoryPool.Priority;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryPoolTest {
  private static final long MIB = 1 << 20;

  /** The table in docs/operations.md. */
  @ParameterizedTest
  @CsvSource({
    "256, false, 2100",
    "512, false, 5200",
    "1024, false, 12200",
    "1024, true, 5700",
    "2048, false, 26500"
  })
  void aHeapHoldsThisManyWaitingRequests(long mebibytes, boolean tls, int documented) {
    assertThat(fillWithWaiting(new MemoryPool(mebibytes * MIB), tls))
        .isBetween(documented, documented + 99);
  }

  @Test
  void aHeapFullOfWaitingRequestsStillTakesABodyAndThenAConnection() {
    var heap = new MemoryPool(1024 * MIB);
    fillWithWaiting(heap, false);
    MemoryPool.Share bodies = heap.share(2);

    assertThat(bodies.tryTake(64 * MIB)).as("within its share, but not within the pool").isFalse();
    assertThat(bodies.tryTake(51 * MIB)).isTrue();
    assertThat(heap.share(2).tryTake(MIB)).isFalse();
    assertThat(heap.tryTake(Priority.CONNECTION, 20 * MIB)).isTrue();
  }

  private static int fillWithWaiting(MemoryPool heap, boolean tls) {
    ConnectionFootprint each = ConnectionFootprint.of(tls);
    int count = 0;
    while (count < heap.maxWaiting(each)
        && heap.tryTake(Priority.WAITING, each.connectionBytes() + each.requestBytes())) {
      count++;
    }
    return count;
  }
}
