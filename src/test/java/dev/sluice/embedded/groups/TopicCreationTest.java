package dev.sluice.embedded.groups;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.sluice.engine.Consumers.ConsumerInfo;
import dev.sluice.engine.Subscription;
import dev.sluice.testkit.ConsumerOptionsBuilder;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The coordinator follows a new topic on the thread that creates it. */
class TopicCreationTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  @TempDir Path directory;

  /**
   * Walking topics or groups allocates for each, so allocation counts the work and time need not.
   */
  @Test
  void creatingATopicTakesTheSameWorkAmongManyTopicsAndGroups() {
    try (var rig = new EmbeddedCoordinatorHarness(directory, 10_000, 10_000)) {
      workOfCreating(rig, "warm-up", 50);
      long alone = workOfCreating(rig, "early", 50);

      workOfCreating(rig, "other", 400);
      IntStream.range(0, 1_000)
          .mapToObj(
              i -> join(rig, "g" + i, new Subscription.ByName(List.of("other-1", "missing-" + i))))
          .toList()
          .forEach(CompletableFuture::join);

      assertThat(workOfCreating(rig, "late", 50)).isLessThan(alone * 3 / 2);
    }
  }

  @Test
  void noGroupMissesATopicThatIsCreatedWhileItJoins() {
    try (var rig = new EmbeddedCoordinatorHarness(directory, 10_000, 10_000)) {
      for (int i = 0; i < 100; i++) {
        String topic = "t" + i;
        CompletableFuture<Void> created =
            CompletableFuture.runAsync(() -> rig.createTopic(topic, 1), rig.workers);
        var joined = new ArrayList<CompletableFuture<ConsumerInfo>>();
        for (int n = 0; n < 4; n++) {
          Subscription interest =
              n % 2 == 0
                  ? new Subscription.ByName(List.of(topic))
                  : new Subscription.ByPattern(topic);
          joined.add(join(rig, topic + "-" + n, interest));
        }
        created.join();

        for (CompletableFuture<ConsumerInfo> each : joined) {
          assertThat(rig.consumers.describe(each.join().id()).join().assignment()).hasSize(1);
        }
      }
    }
  }

  private static CompletableFuture<ConsumerInfo> join(
      EmbeddedCoordinatorHarness rig, String group, Subscription interest) {
    return rig.consumers.create(
        new ConsumerOptionsBuilder().longTimeouts().group(group).build(), interest);
  }

  private static long workOfCreating(EmbeddedCoordinatorHarness rig, String prefix, int topics) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < topics; i++) {
      rig.createTopic(prefix + "-" + i, 1);
    }
    return THREADS.getCurrentThreadAllocatedBytes() - before;
  }
}
