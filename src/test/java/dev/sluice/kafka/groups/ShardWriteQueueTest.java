package dev.sluice.kafka.groups;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.Refusals;
import dev.sluice.kafka.groups.ShardWriteQueue.QueuedWrite;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(30)
class ShardWriteQueueTest {
  private final ShardWriteQueue queue = new ShardWriteQueue();
  private final ExecutorService writer = Executors.newSingleThreadExecutor();

  @AfterEach
  void stop() {
    writer.shutdownNow();
  }

  @Test
  void whatWaitsTogetherIsWrittenTogetherWithEachKeysLastValue() throws Exception {
    CompletableFuture<Void> first = queue.add(rows("a", "old"));
    var unused = queue.add(rows("b", "other"));
    CompletableFuture<Void> last = queue.add(rows("a", "new"));

    QueuedWrite batch = queue.awaitOwnTurn();

    assertThat(batch.records())
        .map(row -> new String(row.value(), UTF_8))
        .containsExactly("new", "other");
    assertThat(first).isNotDone();
    queue.finish(batch);
    assertThat(List.of(first, last)).allMatch(CompletableFuture::isDone);
  }

  @Test
  void overlappingTransactionsBecomeDurableInOrderAndHoldBackWhatFollows() throws Exception {
    QueuedWrite one = queue.addExternal(rows("a", ""), "one");
    QueuedWrite two = queue.addExternal(rows("b", ""), "two");
    var unused = queue.add(rows("c", ""));
    var ownTurn = writer.submit(queue::awaitOwnTurn);

    two.turn.join();
    queue.finish(two);

    assertThat(two.durable).isNotDone();
    assertThat(ownTurn).failsWithin(Duration.ofMillis(50));
    queue.finish(one);
    assertThat(two.durable).isCompleted();
    assertThat(ownTurn.get().records()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"a, two", "b, one", "b,"})
  void aTransactionWaitsForOneWithItsKeyOrConsumerOrIfItMovesMoreThanOffsets(
      String key, String consumer) {
    QueuedWrite first = queue.addExternal(rows("a", ""), "one");
    QueuedWrite second = queue.addExternal(rows(key, ""), consumer);
    var unused = writer.submit(queue::awaitOwnTurn);

    first.turn.join();

    assertThat(second.turn).failsWithin(Duration.ofMillis(50));
    queue.finish(first);
    assertThat(second.turn).succeedsWithin(Duration.ofSeconds(10));
  }

  @Test
  void aFailureEndsEverythingThatWaitsOrFollows() throws Exception {
    CompletableFuture<Void> waiting = queue.add(rows("a", ""));
    QueuedWrite carried = queue.addExternal(rows("b", ""), null);

    queue.fail(Refusals.shuttingDown());

    assertThat(List.of(waiting, carried.turn, carried.durable, queue.add(List.of())))
        .allMatch(CompletableFuture::isCompletedExceptionally);
    assertThat(queue.awaitOwnTurn()).isNull();
  }

  private static List<ProducerRecord<byte[], byte[]>> rows(String key, String value) {
    return List.of(new ProducerRecord<>("rows", key.getBytes(UTF_8), value.getBytes(UTF_8)));
  }
}
