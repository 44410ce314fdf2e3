package dev.sluice.api.http.body;

import static dev.sluice.engine.SluiceException.await;
import static dev.sluice.testkit.RefusalAssertions.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.sluice.engine.ErrorCode;
import dev.sluice.memory.MemoryLease;
import dev.sluice.memory.MemoryPool;
import dev.sluice.memory.MemoryPurpose;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(20)
class BodyMemoryAllocatorTest {
  private static final Duration LONG = Duration.ofSeconds(60);

  /** So small that no body is let in on trial. */
  private final MemoryPool heap = new MemoryPool(64 << 20);

  private final long unit = heap.limitOf(MemoryPurpose.BODIES) / 1000;

  @Test
  void requestsThatAnnounceMuchAndSendLittleKeepNobodyOut() {
    var budget = thousandUnits(0, LONG);
    for (int i = 0; i < 100; i++) {
      await(budget.open(500 * unit).growTo(1 * unit));
    }

    assertThatCode(() -> await(budget.open(900 * unit).growTo(900 * unit)))
        .doesNotThrowAnyException();
  }

  @Test
  void aRequestStartsOnlyIfItCouldFinishAndASmallOnePassesIt() {
    var budget = thousandUnits(1, Duration.ofMillis(10));
    await(budget.open(800 * unit).growTo(300 * unit));

    refusal(ErrorCode.OVERLOADED, () -> await(budget.open(800 * unit).growTo(1 * unit)));
    assertThatCode(() -> await(budget.open(100 * unit).growTo(100 * unit)))
        .doesNotThrowAnyException();
  }

  @Test
  void withNoRoomToWaitTheRefusalIsImmediateAndClosingTwiceFreesOnce() {
    var budget = thousandUnits(0, LONG);
    BodyMemoryAllocator.Lease first = budget.open(5000 * unit);
    await(first.growTo(5000 * unit));
    first.close();
    first.close();
    await(budget.open(1000 * unit).growTo(1000 * unit));

    refusal(ErrorCode.OVERLOADED, () -> await(budget.open(1 * unit).growTo(1 * unit)));
  }

  @Test
  void requestsThatGrowInStepsAllFinishWithoutExceedingTheBudget() throws Exception {
    var budget = thousandUnits(16, LONG);
    var held = new AtomicLong();
    var peak = new AtomicLong();
    Callable<Integer> request =
        () -> {
          try (BodyMemoryAllocator.Lease lease = budget.open(600 * unit)) {
            for (int size = 100; size <= 600; size += 100) {
              await(lease.growTo(size * unit));
              peak.accumulateAndGet(held.addAndGet(100), Math::max);
            }
            held.addAndGet(-600);
          }
          return 1;
        };
    ExecutorService threads = Executors.newFixedThreadPool(16);
    try {
      for (Future<Integer> done : threads.invokeAll(Collections.nCopies(5_000, request))) {
        assertThat(done.get()).isOne();
      }
    } finally {
      threads.shutdownNow();
    }
    assertThat(peak.get()).isBetween(600L, 1000L);
  }

  @Test
  void aBodyWaitsForMemoryThatOthersHaveBorrowedFromTheHeap() {
    var budget = thousandUnits(1, LONG);
    MemoryLease others = heap.lease(MemoryPurpose.REQUESTS);
    others.take(heap.poolBytes());
    var grown = budget.open(500 * unit).growTo(500 * unit);
    assertThat(grown)
        .failsWithin(Duration.ofMillis(100))
        .withThrowableOfType(TimeoutException.class);

    others.giveBackAll();

    assertThat(grown).succeedsWithin(Duration.ofSeconds(15));
  }

  @Test
  void slowUploadsStopGrowingAtHalfAndLeaveTheRestToQuickOnes() {
    var budget = thousandUnits(0, LONG);
    BodyMemoryAllocator.Lease first = budget.open(600 * unit);
    BodyMemoryAllocator.Lease second = budget.open(300 * unit);
    first.setSlow(true);
    second.setSlow(true);

    assertThat(first.tryGrowTo(600 * unit)).as("alone, it may need more than half").isTrue();
    assertThat(second.tryGrowTo(1 * unit)).isFalse();
    assertThat(budget.open(400 * unit).tryGrowTo(100 * unit)).isTrue();
    first.close();
    assertThat(second.tryGrowTo(300 * unit)).isTrue();
  }

  @Test
  void aBodyOfUnknownSizeThatTurnsOutSmallPassesWhereTheLargestWouldNot() {
    var budget = new BodyMemoryAllocator(new MemoryPool(256 << 20), 0, LONG);
    budget.open(10 << 20).tryGrowTo(10 << 20);
    BodyMemoryAllocator.Lease gzip = budget.open(68 << 20);

    assertThat(gzip.tryGrowTo(640 << 10)).isTrue();
    assertThat(gzip.tryGrowTo(6 << 20)).as("while it could still be the largest").isFalse();
    gzip.setMostNeeded(6 << 20);
    assertThat(gzip.tryGrowTo(6 << 20)).isTrue();
  }

  private BodyMemoryAllocator thousandUnits(int maxWaiters, Duration maxWait) {
    return new BodyMemoryAllocator(heap, maxWaiters, maxWait);
  }
}
