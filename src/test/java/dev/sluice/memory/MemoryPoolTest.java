package dev.sluice.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MemoryPoolTest {
  private static final long MIB = 1 << 20;
  private static final Pattern HEAP_ROW =
      Pattern.compile(
          "\\| (\\d+) ([MG])iB \\| ([\\d,]+) MiB \\| ([\\d,]*\\d)(?:, or ([\\d,]+) over TLS)? \\|");

  private final MemoryPool pool = new MemoryPool(1024 * MIB);

  @Test
  void aHeapHoldsAsManyWaitingRequestsAsTheOperatorIsTold() throws IOException {
    List<MatchResult> rows =
        HEAP_ROW.matcher(Files.readString(Path.of("docs/operations.md"))).results().toList();

    assertThat(rows).hasSizeGreaterThanOrEqualTo(4);
    for (MatchResult row : rows) {
      long heapBytes = number(row, 1) * MIB * (row.group(2).equals("G") ? 1024 : 1);
      assertThat(new MemoryPool(heapBytes).poolBytes()).isEqualTo(number(row, 3) * MIB);
      assertThat(fillWithWaiting(new MemoryPool(heapBytes), false) - number(row, 4))
          .isBetween(0L, 99L);
      if (row.group(5) != null) {
        assertThat(fillWithWaiting(new MemoryPool(heapBytes), true) - number(row, 5))
            .isBetween(0L, 99L);
      }
    }
  }

  @Test
  void aHeapFullOfWaitingRequestsStillTakesABodyAndThenAConnection() {
    fillWithWaiting(pool, false);
    MemoryLease body = pool.lease(MemoryPurpose.BODIES);

    assertThat(body.tryTake(64 * MIB)).as("within its limit, but not within the pool").isFalse();
    assertThat(body.tryTake(51 * MIB)).isTrue();
    assertThat(pool.lease(MemoryPurpose.RESPONSES).tryTake(MIB)).isFalse();
    assertThat(pool.lease(MemoryPurpose.CONNECTIONS).tryTake(20 * MIB)).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"BODIES", "RESPONSES", "FORWARDS", "STREAM_BACKLOGS"})
  void theLeasesOfOneUseShareALimitThatLeavesRoomForOthers(MemoryPurpose use) {
    MemoryLease greedy = pool.lease(use);
    greedy.takeUpTo(Long.MAX_VALUE, 1);

    assertThat(pool.lease(use).tryTake(1)).isFalse();
    assertThat(pool.lease(MemoryPurpose.WAITING).tryTake(pool.poolBytes() / 3)).isTrue();
    greedy.giveBack(1);
    assertThat(pool.lease(use).tryTake(1)).isTrue();
  }

  @Test
  void aLeaseGivesBackOnlyWhatItHolds() {
    pool.lease(MemoryPurpose.BODIES).take(7);
    MemoryLease lease = pool.lease(MemoryPurpose.BODIES);
    lease.take(100);

    assertThat(lease.tryTake(1, pool.poolBytes())).isFalse();
    lease.giveBackAll();
    lease.giveBackAll();

    assertThat(pool.usedBytes()).isEqualTo(7);
  }

  @Test
  void leasesThatRaceNeverExceedTheirLimit() {
    long piece = 1024;
    long granted =
        LongStream.range(0, 2 * pool.limitOf(MemoryPurpose.STREAM_BACKLOGS) / piece)
            .parallel()
            .filter(each -> pool.lease(MemoryPurpose.STREAM_BACKLOGS).tryTake(piece))
            .count();

    assertThat(granted * piece)
        .isEqualTo(pool.limitOf(MemoryPurpose.STREAM_BACKLOGS))
        .isEqualTo(pool.usedBytes());
  }

  private static long number(MatchResult row, int group) {
    return Long.parseLong(row.group(group).replace(",", ""));
  }

  private static long fillWithWaiting(MemoryPool pool, boolean tls) {
    ConnectionFootprint each = ConnectionFootprint.of(tls);
    MemoryLease lease = pool.lease(MemoryPurpose.WAITING);
    long count = 0;
    while (count < pool.maxWaiting(each)
        && lease.tryTake(each.connectionBytes() + each.requestBytes())) {
      count++;
    }
    return count;
  }
}
