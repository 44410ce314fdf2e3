package dev.sluice.kafka.topic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.engine.Refusals;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class RoundsTest {
  private final List<Map<String, CompletableFuture<Integer>>> requests =
      new CopyOnWriteArrayList<>();
  private final Rounds<String, Integer> rounds =
      new Rounds<>(
          keys -> {
            var answers = new HashMap<String, CompletableFuture<Integer>>();
            keys.forEach(key -> answers.put(key, new CompletableFuture<>()));
            requests.add(answers);
            return answers::get;
          });

  @Test
  void questionsThatComeDuringARequestShareTheNextAndNeverGetItsAnswer() {
    var first = rounds.ask("a");
    var later = rounds.ask(List.of("a", "b"));

    requests.get(0).get("a").complete(1);

    assertThat(first).isCompletedWithValue(1);
    assertThat(later.get("a")).isNotDone();
    await().until(() -> requests.size() == 2);
    assertThat(requests.get(1)).containsOnlyKeys("a", "b");
    requests.get(1).get("a").complete(2);
    assertThat(later.get("a")).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(2);
  }

  @Test
  void aKeyThatHangsHoldsUpNoOther() {
    var hanging = rounds.ask("a");
    var other = rounds.ask("b");

    await().until(() -> requests.size() == 2);
    requests.get(1).get("b").complete(2);

    assertThat(other).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(2);
    assertThat(hanging).isNotDone();
  }

  @Test
  void aRequestThatCannotBeMadeFailsItsQuestionsAndNoLaterOne() {
    var broken = new AtomicBoolean(true);
    var flaky =
        new Rounds<String, Integer>(
            keys -> {
              if (broken.getAndSet(false)) {
                throw Refusals.shuttingDown();
              }
              return key -> CompletableFuture.completedFuture(1);
            });

    assertThat(flaky.ask("a")).isCompletedExceptionally();
    assertThat(flaky.ask("a")).isCompletedWithValue(1);
  }
}
