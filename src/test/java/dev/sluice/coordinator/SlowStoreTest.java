package dev.sluice.coordinator;

import static dev.sluice.engine.SluiceException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Subscription;
import dev.sluice.testkit.ConsumerOptionsBuilder;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A store whose every write takes a minute of the test's clock. */
class SlowStoreTest {
  @Test
  void aConsumersSessionBeginsWhenItsCreationIsAnswered() {
    ConsumerOptions options = new ConsumerOptionsBuilder().build();
    try (var host = new CoordinatorHarness(60_000)) {
      Consumers consumers = host.coordinator.consumers();
      String id = await(consumers.create(options, new Subscription.ByName(List.of("orders")))).id();

      host.time.run(options.sessionTimeoutMs() - 1);
      assertThat(await(consumers.describe(id)).id()).isEqualTo(id);
      host.time.run(options.sessionTimeoutMs());
      assertThatThrownBy(() -> await(consumers.describe(id))).isInstanceOf(SluiceException.class);
    }
  }
}
