package dev.sluice.behaviour;

import static dev.sluice.engine.SluiceException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.engine.Definitions;
import dev.sluice.engine.Definitions.Definition;
import dev.sluice.engine.Engine;
import dev.sluice.testkit.OnKafka;
import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.process.SharedBroker;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

class DefinitionsTest extends SharedServerTestBase {
  private final Definitions table = engine().definitions();
  private final String kind = unique("kind");

  @Test
  void aChangeSucceedsOnlyFromTheStoredVersion() {
    Definition first = Definition.first(kind, "a", "één");
    assertThat(await(table.put(first.next("early")))).isFalse();
    assertThat(await(table.put(first))).isTrue();
    assertThat(await(table.put(Definition.first(kind, "a", "rival")))).isFalse();

    Definition second = first.next("two");
    assertThat(await(table.put(second))).isTrue();
    assertThat(await(table.put(first.next("stale")))).isFalse();
    assertThat(await(table.delete(first))).isFalse();
    assertThat(await(table.find(kind, "a"))).contains(second);
    assertThat(await(table.find(unique("kind"), "a"))).isEmpty();
  }

  @Test
  void aNameThatIsUsedAgainTakesNoChangeMeantForTheDeletedDefinition() {
    Definition deleted = Definition.first(kind, "a", "old");
    await(table.put(deleted));
    assertThat(await(table.delete(deleted))).isTrue();
    Definition again = Definition.first(kind, "a", "new");
    assertThat(await(table.put(again))).isTrue();

    assertThat(await(table.put(deleted.next("late")))).isFalse();
    assertThat(await(table.delete(deleted))).isFalse();
    assertThat(await(table.list(kind))).containsExactly(again);
  }

  @Test
  void aWatcherIsToldWhatIsStoredAndThenEachChangeOfItsKind() {
    Definition stored = Definition.first(kind, "a", "1");
    await(table.put(stored));
    var told = new CopyOnWriteArrayList<String>();
    await(
        table.watch(kind, (name, now) -> told.add(name + "=" + (now == null ? "" : now.value()))));

    await(table.put(Definition.first(unique("kind"), "other", "0")));
    await(table.put(stored.next("2")));
    await(table.delete(stored.next("2")));

    assertThat(told).containsExactly("a=1", "a=2", "a=");
  }

  @Test
  void aWatcherThatThrowsFailsNeitherTheChangeNorTheOtherWatchers() {
    await(
        table.watch(
            kind,
            (name, now) -> {
              throw new IllegalStateException("A watcher's bug");
            }));
    var told = new CopyOnWriteArrayList<String>();
    await(table.watch(kind, (name, now) -> told.add(name)));

    assertThat(await(table.put(Definition.first(kind, "a", "1")))).isTrue();
    assertThat(told).containsExactly("a");
  }

  @Test
  void theLargestValueIsStoredAndALargerOneIsRefused() {
    Definition largest = Definition.first(kind, "a", "é".repeat(Definitions.MAX_VALUE_BYTES / 2));
    assertThat(await(table.put(largest))).isTrue();

    assertThatThrownBy(() -> table.put(largest.next(largest.value() + "!")))
        .hasMessageContaining("may have 524288 bytes");
    assertThat(await(table.list(kind))).containsExactly(largest);
  }

  @Test
  void definitionsOutlastARestart() {
    try (var server = TestServer.start()) {
      Definition kept = Definition.first(kind, "kept", "1");
      Definition gone = Definition.first(kind, "gone", "1");
      for (Definition each : List.of(kept, gone, kept.next("2"))) {
        await(tableOf(server).put(each));
      }
      await(tableOf(server).delete(gone));

      server.restart();

      assertThat(await(tableOf(server).list(kind))).containsExactly(kept.next("2"));
    }
  }

  @Test
  @OnKafka
  void ofReplicasThatChangeOneVersionAtOnceExactlyOneSucceeds() {
    String namespace = "sluice.kafka.namespace=" + unique("definitions");
    try (var one = TestServer.start(namespace);
        var other = TestServer.start(namespace)) {
      Definition current = Definition.first(kind, "a", "start");
      await(tableOf(one).put(current));
      for (int round = 0; round < 4; round++) {
        var byOne = tableOf(one).put(current.next("one"));
        var byOther = tableOf(other).put(current.next("other"));

        assertThat(await(byOne)).isNotEqualTo(await(byOther));
        current = current.next(await(byOne) ? "one" : "other");
        assertThat(await(tableOf(one).list(kind))).containsExactly(current);
        assertThat(await(tableOf(other).list(kind))).containsExactly(current);
      }
    }
  }

  @Test
  @OnKafka
  void theOpenTransactionOfADeadReplicaHoldsNobodyUp() throws Exception {
    String namespace = unique("definitions");
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers",
            SharedBroker.get().address(),
            "transactional.id",
            namespace + ":definitions");
    try (var server = TestServer.start("sluice.kafka.namespace=" + namespace);
        var dead = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      Definition stored = Definition.first(kind, "a", "1");
      await(tableOf(server).put(stored));
      dead.initTransactions();
      dead.beginTransaction();
      dead.send(new ProducerRecord<>("__" + namespace + "_definitions", "never", "committed"))
          .get();

      assertThat(await(tableOf(server).list(kind))).containsExactly(stored);
      assertThat(await(tableOf(server).put(stored.next("2")))).isTrue();
    }
  }

  private static Definitions tableOf(TestServer server) {
    return server.context().getBean(Engine.class).definitions();
  }
}
