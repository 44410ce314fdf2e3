package dev.sluice.kafka.read;

import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.RefusalFacts.ValidOffsets;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.concurrent.WaitingRead;
import dev.sluice.engine.concurrent.WorkerPool;
import dev.sluice.kafka.client.BackgroundTasks;
import dev.sluice.kafka.client.KafkaCluster;
import dev.sluice.kafka.topics.KafkaTopics;
import dev.sluice.kafka.topics.PartitionOffsetLookup;
import dev.sluice.kafka.topics.TopicMetadataCache;
import dev.sluice.memory.HeapPlan;
import dev.sluice.record.RecordSliceBuilder;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongConsumer;

/** Reads of what is committed, for requests without a consumer and for groups. */
public final class KafkaReads implements Reads, AutoCloseable {
  private final PartitionOffsetLookup offsets;
  private final TopicMetadataCache metadata;
  private final WorkerPool workers;
  private final ScheduledExecutorService timer;
  private final KafkaSliceReader reader;
  private final EndOffsetWatcher ends;

  public KafkaReads(KafkaCluster cluster, KafkaTopics topics) {
    this.workers = cluster.workers().reads();
    this.offsets = topics.offsets();
    this.metadata = topics.metadata();
    this.timer = cluster.timer();
    var cache = new FetchCache(HeapPlan.ofProcess().readAheadBytes());
    this.reader = new KafkaSliceReader(cluster.clients(), topics, cache);
    this.ends = new EndOffsetWatcher(cluster.clients(), topics, cache);
    topics.onChange(ends::review);
    topics.onTrim(partition -> reader.forget(idOf(partition)));
    BackgroundTasks.repeat(timer, Duration.ofSeconds(1), reader::dropOld);
  }

  @Override
  public CompletableFuture<RecordSlice> read(
      TopicPartition partition, OffsetQuery from, FetchOptions fetch) {
    return workers.startQuery(() -> readOrWait(partition, from, fetch));
  }

  private CompletableFuture<RecordSlice> readOrWait(
      TopicPartition partition, OffsetQuery from, FetchOptions fetch) {
    TopicIdAndPartition log = idOf(partition);
    return WaitingRead.readOrWait(
        from,
        fetch,
        at -> read(log, at, fetch),
        waiting -> ends.watch(log, waiting::reached, waiting::stopWaiting),
        workers,
        timer);
  }

  /**
   * Fills a slice whose end came from the cluster, and may block. Its next offset passes over
   * transaction markers and aborted records. Refuses with {@code offset-out-of-range} below the log
   * start, and with {@code topic-not-found}.
   *
   * @param topicId tells a topic from an earlier one of its name, whose records may be cached
   */
  public RecordSlice read(UUID topicId, TopicPartition partition, RecordSliceBuilder slice) {
    return reader.read(new TopicIdAndPartition(topicId, partition), slice);
  }

  @Override
  public CompletableFuture<Long> offsetOf(TopicPartition partition, OffsetQuery query) {
    return workers.query(() -> offsets.offsetOf(partition, query));
  }

  @Override
  public Watch watch(Topic topic, int partition, Runnable onChange) {
    var log = new TopicIdAndPartition(topic.id(), new TopicPartition(topic.name(), partition));
    return ends.watch(log, end -> onChange.run(), onChange);
  }

  /**
   * Reports a partition's end once it is known, and whenever it grows. Nothing here blocks, and the
   * listener must not.
   */
  public Watch watchEnd(UUID topicId, TopicPartition partition, LongConsumer listener) {
    return ends.watch(new TopicIdAndPartition(topicId, partition), listener, () -> {});
  }

  @Override
  public void close() {
    ends.close();
    reader.close();
  }

  /** Asks the leader where the partition ends, so that a read sees every write before it. */
  private RecordSlice read(TopicIdAndPartition log, OffsetQuery from, FetchOptions fetch) {
    while (true) {
      PartitionOffsetLookup.Watermarks marks = offsets.watermarks(log.partition());
      long offset = offsets.offsetOf(log.partition(), from, marks);
      var slice =
          new RecordSliceBuilder(
              offset, marks.stableEnd(), fetch.maxRecords(), fetch.borrowBytes(), true);
      try {
        return reader.read(log, slice).withHighWatermark(marks.highWatermark());
      } catch (SluiceException e) {
        // Retention may pass the place between finding and reading it. It is then found again.
        boolean passed =
            e.facts() instanceof ValidOffsets bounds && bounds.logStartOffset() > offset;
        if (!passed || from instanceof OffsetQuery.AtOffset) {
          throw e;
        }
      }
    }
  }

  private TopicIdAndPartition idOf(TopicPartition partition) {
    return new TopicIdAndPartition(metadata.get(partition).topic().id(), partition);
  }
}
