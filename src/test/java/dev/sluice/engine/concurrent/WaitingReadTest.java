package dev.sluice.engine.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.TopicPartition;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WaitingReadTest {
  private static final Duration LONG_WAIT = Duration.ofMinutes(1);

  private final ScheduledExecutorService timers = Executors.newSingleThreadScheduledExecutor();
  private final Queue<RecordSlice> slices = new ArrayDeque<>();

  @AfterEach
  void stopTimers() {
    timers.shutdownNow();
  }

  @Test
  void aReadThatPassesOnlyAbortedRecordsGoesOnToTheKnownEnd() {
    RecordSlice committed = slice(5, 9, 4);
    slices.addAll(List.of(slice(0, 0, 0), slice(0, 5, 0), committed));

    assertThat(readWhileThePartitionGrowsTo(9)).isCompletedWithValue(committed);
  }

  @Test
  void aReadThatPassesAbortedRecordsUpToTheKnownEndWaitsWithoutReadingAgain() {
    RecordSlice later = slice(5, 9, 4);
    slices.addAll(List.of(slice(0, 0, 0), slice(0, 5, 0), later));

    assertThat(readWhileThePartitionGrowsTo(5)).isNotDone();
    assertThat(slices).containsExactly(later);
  }

  private CompletableFuture<RecordSlice> readWhileThePartitionGrowsTo(long end) {
    return WaitingRead.readOrWait(
        new OffsetQuery.AtOffset(0),
        new FetchOptions(100, 1024, (int) LONG_WAIT.toMillis()),
        from -> slices.remove(),
        waiting -> {
          waiting.reached(end);
          return () -> {};
        },
        new WorkerPool(Runnable::run, LONG_WAIT),
        timers);
  }

  private static RecordSlice slice(long from, long next, int count) {
    return new RecordSlice(new TopicPartition("orders", 0), List.of(), from, next, count, 0, next);
  }
}
