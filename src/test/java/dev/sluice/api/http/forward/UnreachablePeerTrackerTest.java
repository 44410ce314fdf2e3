package dev.sluice.api.http.forward;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.api.http.forward.UnreachablePeerTracker.ProbeResult;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UnreachablePeerTrackerTest {
  private static final String OTHER = "http://127.0.0.2:8080";

  private final UnreachablePeerTracker conflicts = new UnreachablePeerTracker();

  @Test
  void aReplicaThatTookManyThingsOnceAndDiedIsNoConflictAndIsForgotten() {
    IntStream.range(0, 16).forEach(shard -> conflicts.lostTo(OTHER, "shard " + shard, 0));
    conflicts.probed(OTHER, ProbeResult.SILENT, 1);
    assertThat(conflicts.cause(1)).isNull();

    conflicts.probed(
        OTHER, ProbeResult.SILENT, UnreachablePeerTracker.LOSS_RETENTION.toMillis() + 1);
    assertThat(conflicts.urls()).isEmpty();
  }

  @Test
  void aSilentReplicaThatTakesSomethingAgainIsAConflictForAWhile() {
    conflicts.lostTo(OTHER, "shard 1", 0);
    conflicts.lostTo(OTHER, "shard 1", 0);
    assertThat(conflicts.cause(0)).as("before any probe").isNull();

    conflicts.probed(OTHER, ProbeResult.SILENT, 1);

    assertThat(conflicts.cause(UnreachablePeerTracker.PROOF_OF_LIFE.toMillis() - 1))
        .contains(OTHER);
    assertThat(conflicts.cause(UnreachablePeerTracker.PROOF_OF_LIFE.toMillis())).isNull();
  }

  @Test
  void aPeerThatAnswersInBetweenMayTakeTheSameThingAgain() {
    conflicts.lostTo(OTHER, "shard 1", 0);
    conflicts.probed(OTHER, ProbeResult.NO_OBSTACLE, 1);
    conflicts.lostTo(OTHER, "shard 1", 2);
    conflicts.probed(OTHER, ProbeResult.SILENT, 3);

    assertThat(conflicts.cause(3)).isNull();
  }

  @Test
  void anUnlistedReplicaIsAConflictExactlyWhileItAnswers() {
    long later = 2 * UnreachablePeerTracker.LOSS_RETENTION.toMillis();
    conflicts.probed(OTHER, ProbeResult.UNLISTED, 0);
    conflicts.probed(OTHER, ProbeResult.UNLISTED, later);
    assertThat(conflicts.cause(later)).contains("sluice.replicas.peers");

    conflicts.probed(OTHER, ProbeResult.SILENT, later);
    assertThat(conflicts.cause(later)).isNull();
  }

  @Test
  void theUrlsToProbeAreLimited() {
    IntStream.range(0, 1000).forEach(i -> conflicts.lostTo("http://r" + i, "shard 1", 0));

    assertThat(conflicts.urls()).hasSize(64).contains("http://r999");
  }
}
