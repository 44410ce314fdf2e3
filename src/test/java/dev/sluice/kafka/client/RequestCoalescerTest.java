package dev.sluice.kafka.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.sluice.engine.Refusals;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class RequestCoalescerTest {
  private final List<Map<String, CompletableFuture<Integer>>> requests =
      new CopyOnWriteArrayList<>();
  private final RequestCoalescer<String, Integer> rounds =
      new RequestCoalescer<>(
          keys -> {
            var answers = new HashMap<String, CompletableFuture<Integer>>();
            keys.forEach(key -> answers.put(key, new CompletableFuture<>()));
            requests.add(answers);
            return answers::get;
          });

  @Test
  void questionsThatComeDuringARequestShareTheNextAndNeverGetItsAnswer() {
    var first = rounds.submit("a");
    var later = rounds.submit(List.of("a", "b"));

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
    var hanging = rounds.submit("a");
    var other = rounds.submit("b");

    await().until(() -> requests.size() == 2);
    requests.get(1).get("b").complete(2);

    assertThat(other).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(2);
    assertThat(hanging).isNotDone();
  }

  @Test
  void aRequestThatCannotBeMadeFailsItsQuestionsAndNoLaterOne() {
    var broken = new AtomicBoolean(true);
    var flaky =
        new RequestCoalescer<String, Integer>(
            keys -> {
              if (broken.getAndSet(false)) {
                throw Refusals.shuttingDown();
              }
              return key -> CompletableFuture.completedFuture(1);
            });

    assertThat(flaky.submit("a")).isCompletedExceptionally();
    assertThat(flaky.submit("a")).isCompletedWithValue(1);
  }

  @Test
  void serialRunsNeverOverlapAndOneServesAllWhoCameDuringTheLast() {
    var queued = new CopyOnWriteArrayList<Runnable>();
    var call = RequestCoalescer.serial(() -> {}, queued::add);
    var first = call.get();
    var later = List.of(call.get(), call.get());

    assertThat(first).failsWithin(Duration.ofMillis(100));
    assertThat(queued).hasSize(1);
    queued.get(0).run();
    assertThat(first).isCompleted();
    assertThat(later).noneMatch(CompletableFuture::isDone);
    queued.get(1).run();
    assertThat(later).allMatch(CompletableFuture::isDone);
    assertThat(queued).hasSize(2);
  }

  /** A timeout of {@code Long.MAX_VALUE} can overflow the order of the JDK's shared timer. */
  @Test
  void serialRunsHoldUpNoOtherTimeout() throws InterruptedException {
    var queued = new ArrayDeque<Runnable>();
    var call = RequestCoalescer.serial(() -> {}, queued::add);
    CallDeadline end = CallDeadline.after(Duration.ofSeconds(1));
    var runs =
        new Thread(
            () -> {
              while (!end.hasPassed()) {
                var unused = call.get();
                queued.remove().run();
              }
            });
    runs.start();

    do {
      var timeout = new CompletableFuture<Boolean>().completeOnTimeout(true, 0, MILLISECONDS);
      assertThat(timeout).succeedsWithin(Duration.ofSeconds(10));
    } while (!end.hasPassed());
    runs.join();
  }
}
