package dev.sluice.coordinator;

import static dev.sluice.engine.SluiceException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Interest;
import dev.sluice.engine.Limits;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Workers;
import dev.sluice.group.Options;
import dev.sluice.store.Edits;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A store whose every write takes a minute of the test's clock. */
class SlowStoreTest implements Writes {
  private final AtomicLong now = new AtomicLong();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

  @AfterEach
  void stop() {
    timer.shutdownNow();
  }

  @Test
  void aConsumersSessionBeginsWhenItsCreationIsAnswered() {
    TopicSource noTopics = () -> new TopicSource.Listing(0, List.of());
    var host =
        new Host(
            noTopics,
            this,
            new Census(Limits.DEFAULTS),
            () -> "a",
            now::get,
            timer,
            new Workers(Runnable::run, Limits.DEFAULTS.engineTimeout()));
    ConsumerOptions options = new Options().build();
    try (var coordinator = new Coordinator(host, (table, prefix, visitor) -> {})) {
      Consumers consumers = coordinator.consumers();
      await(consumers.create(options, new Interest.Named(List.of("orders"))));

      now.addAndGet(options.sessionTimeoutMs() - 1);
      assertThat(await(consumers.describe("a")).id()).isEqualTo("a");
      now.addAndGet(options.sessionTimeoutMs());
      assertThatThrownBy(() -> await(consumers.describe("a"))).isInstanceOf(SluiceException.class);
    }
  }

  @Override
  public CompletableFuture<Void> submit(Edits edits) {
    now.addAndGet(60_000);
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public CompletableFuture<Void> submitThrough(Function<Edits, CompletableFuture<Void>> queue) {
    return queue.apply(new Edits());
  }

  @Override
  public void catchUp() {}

  @Override
  public CompletableFuture<Void> flush() {
    return CompletableFuture.completedFuture(null);
  }
}
