package dev.sluice.kafka.read;

import dev.sluice.engine.Fetch;
import dev.sluice.engine.Place;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Slice;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Workers;
import dev.sluice.kafka.KafkaLogs;
import dev.sluice.kafka.KafkaLogs.Bounds;
import dev.sluice.kafka.KafkaLogs.Listed;
import dev.sluice.kafka.client.Clients;
import dev.sluice.kafka.topic.Catalog;
import dev.sluice.kafka.topic.KafkaTopics;
import dev.sluice.kafka.topic.Offsets;
import dev.sluice.record.SliceBuilder;
import java.util.Collection;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/** Reads of what is committed, for requests without a consumer and for groups. */
public final class KafkaReads implements Reads, KafkaLogs, AutoCloseable {
  private static final long MAX_READ_AHEAD_BYTES = 64 << 20;
  private static final int HEAP_DIVISOR = 16;

  /** How long fetched records and idle consumers are kept. */
  private static final long KEEP_NANOS = TimeUnit.SECONDS.toNanos(30);

  private final KafkaTopics topics;
  private final Offsets offsets;
  private final Catalog catalog;
  private final Workers workers;
  private final ScheduledExecutorService timer;
  private final ReadAhead readAhead =
      new ReadAhead(
          Math.min(MAX_READ_AHEAD_BYTES, Runtime.getRuntime().maxMemory() / HEAP_DIVISOR));
  private final FetcherPool fetchers;
  private final Prefetcher reader;
  private final EndWatcher ends;

  @SuppressWarnings("FutureReturnValueIgnored") // The task ends with the timer.
  public KafkaReads(
      Clients clients,
      KafkaTopics topics,
      Catalog catalog,
      Offsets offsets,
      ScheduledExecutorService timer,
      Workers workers) {
    this.workers = workers;
    this.topics = topics;
    this.offsets = offsets;
    this.catalog = catalog;
    this.timer = timer;
    this.fetchers = new FetcherPool(clients);
    this.reader =
        new Prefetcher(
            new PartitionReader(catalog, offsets, readAhead, fetchers), readAhead, fetchers);
    this.ends = new EndWatcher(clients, catalog, offsets, readAhead);
    topics.onChange(ends::review);
    topics.onTrim(this::forget);
    timer.scheduleWithFixedDelay(this::dropOld, 1, 1, TimeUnit.SECONDS);
  }

  @Override
  public CompletableFuture<Slice> read(TopicPartition partition, Place from, Fetch fetch) {
    return workers.startQuery(() -> readOrWait(partition, from, fetch));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The stage only cleans up.
  private CompletableFuture<Slice> readOrWait(TopicPartition partition, Place from, Fetch fetch) {
    LogId log = idOf(partition);
    Slice slice = read(log, from, fetch);
    if (slice.count() > 0 || fetch.waitMs() == 0) {
      return CompletableFuture.completedFuture(slice);
    }
    fetch.memory().giveBack();
    var waiting =
        new WaitingRead(
            slice.nextOffset(),
            offset ->
                workers.query(
                    () ->
                        read(
                            log,
                            from instanceof Place.Earliest ? from : new Place.Offset(offset),
                            fetch)),
            fetch.memory());
    ScheduledFuture<?> timeout =
        timer.schedule(waiting::finish, fetch.waitMs(), TimeUnit.MILLISECONDS);
    Watch watch = ends.watch(log, waiting);
    waiting
        .answer()
        .whenComplete(
            (answer, failure) -> {
              watch.close();
              timeout.cancel(false);
            });
    return waiting.answer();
  }

  @Override
  public Slice read(
      UUID topicId,
      TopicPartition partition,
      long fromOffset,
      long end,
      int maxRecords,
      long maxBytes,
      boolean atLeastOne) {
    var slice = new SliceBuilder(fromOffset, end, maxRecords, maxBytes, atLeastOne);
    return reader.read(new LogId(topicId, partition), slice);
  }

  @Override
  public CompletableFuture<Long> offsetOf(TopicPartition partition, Place place) {
    return workers.query(() -> lookUp(partition, place));
  }

  @Override
  public long lookUp(TopicPartition partition, Place place) {
    return offsets.offsetOf(partition, place, offsets.marks(partition));
  }

  @Override
  public Map<TopicPartition, Bounds> bounds(Collection<TopicPartition> partitions) {
    return offsets.bounds(partitions);
  }

  @Override
  public Map<TopicPartition, CompletableFuture<Bounds>> askBounds(
      Collection<TopicPartition> partitions) {
    return offsets.askBounds(
        partitions.stream().filter(each -> !catalog.isLeaderless(each)).toList());
  }

  @Override
  public Watch watch(Topic topic, int partition, Runnable onChange) {
    var log = new LogId(topic.id(), new TopicPartition(topic.name(), partition));
    return ends.watch(log, listener(end -> onChange.run(), onChange));
  }

  @Override
  public Watch watchEnd(UUID topicId, TopicPartition partition, LongConsumer listener) {
    return ends.watch(new LogId(topicId, partition), listener(listener, () -> {}));
  }

  @Override
  public Collection<Listed> topics() {
    return topics.listAll();
  }

  @Override
  public boolean wasDeletedHere(UUID topicId) {
    return topics.wasDeletedHere(topicId);
  }

  @Override
  public void onTopicChange(TopicListener listener) {
    topics.onChange(listener);
  }

  @Override
  public void close() {
    ends.close();
    reader.close();
    fetchers.close();
  }

  /** Asks the leader where the partition ends, so that a read sees every write before it. */
  private Slice read(LogId log, Place from, Fetch fetch) {
    while (true) {
      Offsets.Marks marks = offsets.marks(log.partition());
      long offset = offsets.offsetOf(log.partition(), from, marks);
      var slice =
          new SliceBuilder(
              offset, marks.stableEnd(), fetch.maxRecords(), fetch.borrowBytes(), true);
      try {
        return reader.read(log, slice).withHighWatermark(marks.highWatermark());
      } catch (SluiceException e) {
        // Retention may pass the place between finding and reading it. It is then found again.
        boolean passed = e.facts().get("logStartOffset") instanceof Long start && start > offset;
        if (!passed || from instanceof Place.Offset) {
          throw e;
        }
      }
    }
  }

  private LogId idOf(TopicPartition partition) {
    return new LogId(catalog.get(partition).topic().id(), partition);
  }

  private void forget(TopicPartition partition) {
    LogId log = idOf(partition);
    fetchers.drop(log);
    readAhead.drop(log, 0, Long.MAX_VALUE);
  }

  private void dropOld() {
    long before = System.nanoTime() - KEEP_NANOS;
    readAhead.dropOlderThan(before);
    fetchers.dropOlderThan(before);
  }

  private static Tail.Listener listener(LongConsumer onEnd, Runnable onDelete) {
    return new Tail.Listener() {
      @Override
      public void reached(long end) {
        onEnd.accept(end);
      }

      @Override
      public void deleted() {
        onDelete.run();
      }
    };
  }
}
