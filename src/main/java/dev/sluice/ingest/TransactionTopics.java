package dev.sluice.ingest;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.concurrent.Futures;
import dev.sluice.ingest.ParsedTransaction.TopicRecords;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The topics of a sequenced request, looked up one after another before its records are read. A
 * refusal is kept until encoding reaches that topic, so the first fault in the request is named.
 */
final class TransactionTopics {
  private final RecordIngest ingest;
  private final List<String> names;
  private final Map<String, CompletableFuture<Topic>> found = new HashMap<>();
  private boolean refused;

  TransactionTopics(RecordIngest ingest, List<TopicRecords> parts) {
    this.ingest = ingest;
    names = parts.stream().map(TopicRecords::topic).distinct().toList();
  }

  CompletableFuture<Void> find() {
    return lookUpInOrder(names, ingest::find);
  }

  CompletableFuture<Void> createMissing() {
    return lookUpInOrder(names.stream().filter(this::isMissing).toList(), ingest::create);
  }

  /** Throws if the look-up was refused. The topics after a refused one were never looked up. */
  Topic get(String name) {
    return SluiceException.await(requireNonNull(found.get(name)));
  }

  /** Whether it does not exist, and may be created. */
  boolean isMissing(String name) {
    return requireNonNull(found.get(name))
        .handle((topic, failure) -> isMissingAfter(failure))
        .join();
  }

  private boolean isMissingAfter(@Nullable Throwable failure) {
    return failure != null
        && Futures.causeOf(failure) instanceof SluiceException refusal
        && ingest.mayCreateAfter(refusal);
  }

  private CompletableFuture<Void> lookUpInOrder(
      List<String> topics, Function<String, CompletableFuture<Topic>> lookUp) {
    CompletableFuture<Void> last = completedFuture(null);
    for (String name : topics) {
      last =
          last.thenCompose(
              before -> refused ? completedFuture(null) : keep(name, lookUp.apply(name)));
    }
    return last;
  }

  private CompletableFuture<Void> keep(String name, CompletableFuture<Topic> topic) {
    found.put(name, topic);
    return topic
        .handle((value, failure) -> refused = failure != null && !isMissingAfter(failure))
        .thenAccept(ended -> {});
  }
}
