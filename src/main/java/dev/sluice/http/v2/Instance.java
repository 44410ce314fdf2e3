package dev.sluice.http.v2;

import dev.sluice.engine.ConsumerOptions;
import dev.sluice.engine.ConsumerOptions.Dialect;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Interest;
import dev.sluice.engine.TopicPartition;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * An instance as a request found it.
 *
 * @param consumers as far as the request's caller may use them
 */
record Instance(Consumers consumers, Consumers.View view) {
  /** The path of an instance. */
  static final String PATH = "/consumers/{group}/instances/{name}";

  String id() {
    return view.id();
  }

  ConsumerOptions.Instance options() {
    return Objects.requireNonNull(view.options().instance());
  }

  boolean speaksStrimzi() {
    return options().dialect() == Dialect.STRIMZI;
  }

  Embedding embedding() {
    return Embedding.of(view.options().valueFormat());
  }

  /** Its assignment, with the partitions that it took by hand before they exist. */
  List<TopicPartition> assignedOrAwaited() {
    return view.interest() instanceof Interest.ByHand byHand
        ? byHand.partitions().stream().sorted().toList()
        : assignment();
  }

  List<TopicPartition> assignment() {
    return view.assignment().stream().map(Consumers.Position::partition).toList();
  }

  CompletableFuture<Consumers.View> subscribe(Interest interest) {
    return consumers.subscribe(id(), interest);
  }
}
