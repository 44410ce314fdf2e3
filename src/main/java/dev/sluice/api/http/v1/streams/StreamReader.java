package dev.sluice.api.http.v1.streams;

import static dev.sluice.api.http.json.JsonOutput.literal;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.sluice.api.http.codec.PartitionJsonWriter;
import dev.sluice.api.http.codec.RecordJsonPrefix;
import dev.sluice.api.http.codec.RecordJsonWriter;
import dev.sluice.api.http.codec.RecordJsonWriter.RecordStyle;
import dev.sluice.api.http.json.JsonOutput;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.Limits;
import dev.sluice.engine.OffsetQuery;
import dev.sluice.engine.ReadMemory;
import dev.sluice.engine.Reads;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.RefusalFacts.ValidOffsets;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Topics;
import dev.sluice.engine.concurrent.Futures;
import dev.sluice.record.RecordCursor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Where a stream stands in each of its partitions, and the events that move it on. One step is
 * under way at a time, and {@link #hasChanged} may be asked beside it.
 */
final class StreamReader implements AutoCloseable {
  /** Small, because a reader that stalls has the rest of a step dropped and read again. */
  private static final FetchOptions STEP = new FetchOptions(2000, 256 * 1024, 0);

  /** A lane with its watch. */
  static final long PARTITION_BYTES = 256;

  private static final byte[] DATA = literal("\ndata: ");
  private static final byte[] EVENT_END = literal("\n\n");

  private final Topics topics;
  private final Reads reads;
  private final Limits limits;
  private final StreamQuery query;
  private final RecordStyle style;
  private final Topic topic;
  private final byte[] idPrefix;
  private final List<FollowedPartition> partitions = new CopyOnWriteArrayList<>();
  private Runnable onChange = () -> {};
  private int turn;

  /**
   * What one step has read.
   *
   * @param events writes them, and says whether there were any
   * @param topic as it was after the read, which went by name and may have met a namesake
   */
  record ReadStep(PendingEvents events, Topic topic) {}

  private interface PendingEvents {
    boolean writeTo(EventSink sink) throws IOException;
  }

  private StreamReader(
      Topics topics,
      Reads reads,
      Limits limits,
      StreamQuery query,
      RecordStyle style,
      Topic topic) {
    this.topics = topics;
    this.reads = reads;
    this.limits = limits;
    this.query = query;
    this.style = style;
    this.topic = topic;
    this.idPrefix = literal("id: " + StreamEventId.prefix(topic, query.firstPartition()));
  }

  /** Finds the starting offsets, or refuses the query. */
  static CompletableFuture<StreamReader> open(
      Topics topics, Reads reads, Limits limits, StreamQuery query, RecordStyle style) {
    return topics
        .get(query.topic())
        .thenCompose(
            topic -> new StreamReader(topics, reads, limits, query, style, topic).findStart());
  }

  int partitionCount() {
    return partitions.size();
  }

  /** From the next {@link #read} on, runs this on an engine thread when there may be news. */
  void watch(Runnable listener) {
    onChange = listener;
  }

  /** Whether the topic has gone or grown. Watches tell of neither a new partition nor a new id. */
  CompletableFuture<Boolean> hasChanged() {
    return Futures.attempt(() -> topics.get(topic.name()))
        .thenApply(now -> partitionCountIn(now) > partitions.size())
        .exceptionally(refusal -> true);
  }

  void writeIdAlone(EventSink sink) throws IOException {
    writeId(new JsonOutput(sink)).raw(EVENT_END).finish();
  }

  /** Reads from the next partition in turn that has news, if there is one. */
  CompletableFuture<ReadStep> read(ReadMemory memory) {
    FollowedPartition lane = nextWithUnread();
    CompletableFuture<PendingEvents> events =
        lane == null ? completedFuture(sink -> false) : read(lane, memory);
    return events.thenCompose(
        found -> topics.get(topic.name()).thenApply(now -> new ReadStep(found, now)));
  }

  /** Writes a step's events until the sink stalls, and returns whether there were any. */
  boolean write(ReadStep step, EventSink sink) throws IOException {
    // A new partition begins at 0. If its first records are gone by now, they count as skipped.
    for (int width = partitionCountIn(step.topic()); partitions.size() < width; ) {
      partitions.add(new FollowedPartition(partitionAt(partitions.size()), 0));
    }
    return step.events().writeTo(sink);
  }

  boolean hasUnread() {
    return partitions.stream().anyMatch(lane -> lane.unread.get());
  }

  @Override
  public void close() {
    partitions.forEach(FollowedPartition::close);
  }

  private CompletableFuture<StreamReader> findStart() {
    int width = query.partitionCount(topic);
    StreamEventId lastId = query.lastId();
    var starts = new ArrayList<CompletableFuture<Long>>();
    if (lastId != null && lastId.topicTag().equals(StreamEventId.tagOf(topic))) {
      lastId.checkWithin(query.firstPartition(), width);
      lastId.offsets().forEach(offset -> starts.add(resumeAt(partitionAt(starts.size()), offset)));
    }
    // What an id does not cover came after it: new partitions, or a whole new topic.
    OffsetQuery from = lastId == null ? query.from() : new OffsetQuery.Earliest();
    while (starts.size() < width) {
      starts.add(reads.offsetOf(partitionAt(starts.size()), from));
    }
    return CompletableFuture.allOf(starts.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            found -> {
              starts.forEach(
                  start ->
                      partitions.add(
                          new FollowedPartition(partitionAt(partitions.size()), start.join())));
              return this;
            });
  }

  private @Nullable FollowedPartition nextWithUnread() {
    for (int i = 0; i < partitions.size(); i++) {
      turn = (turn + 1) % partitions.size();
      if (partitions.get(turn).takeUnread()) {
        return partitions.get(turn);
      }
    }
    return null;
  }

  private CompletableFuture<PendingEvents> read(FollowedPartition lane, ReadMemory memory) {
    long from = lane.offset;
    return Futures.recover(
        () ->
            reads
                .read(lane.partition, new OffsetQuery.AtOffset(from), STEP.borrowingFrom(memory))
                .thenApply(slice -> sink -> advance(lane, slice, sink)),
        refusal -> {
          long logStart = logStartAbove(from, refusal);
          return completedFuture(sink -> skipTo(logStart, lane, sink));
        });
  }

  private boolean advance(FollowedPartition lane, RecordSlice slice, EventSink sink)
      throws IOException {
    long before = lane.offset;
    writeRecords(lane, slice, sink);
    if (lane.offset > before && lane.offset < slice.highWatermark()) {
      lane.unread.set(true);
    }
    return lane.offset > before;
  }

  private void writeRecords(FollowedPartition lane, RecordSlice slice, EventSink sink)
      throws IOException {
    if (slice.count() == 0) {
      lane.offset = slice.nextOffset();
      return;
    }
    var out = new JsonOutput(sink);
    var writer = new RecordJsonWriter(out, style, limits);
    var opening = new RecordJsonPrefix(lane.partition);
    var record = new RecordCursor(slice);
    while (!sink.isStalled()) {
      if (!record.next()) {
        lane.offset = slice.nextOffset();
        break;
      }
      lane.offset = record.offset() + 1;
      writeId(out).raw(DATA);
      writer.write(opening, record);
      out.raw(EVENT_END);
    }
    out.finish();
  }

  private boolean skipTo(long logStart, FollowedPartition lane, EventSink sink) throws IOException {
    var skipped = new Consumers.Skipped(lane.partition, lane.offset, logStart);
    lane.offset = logStart;
    lane.unread.set(true);
    writeId(new JsonOutput(sink).raw("event: skipped\n"))
        .raw(DATA)
        .raw(PartitionJsonWriter.of(skipped))
        .raw(EVENT_END)
        .finish();
    return true;
  }

  /** The log start, if the refusal says that it has moved past the offset. Else it is thrown. */
  private static long logStartAbove(long offset, SluiceException refusal) {
    if (refusal.facts() instanceof ValidOffsets bounds && bounds.logStartOffset() > offset) {
      return bounds.logStartOffset();
    }
    throw refusal;
  }

  private JsonOutput writeId(JsonOutput out) throws IOException {
    out.raw(idPrefix);
    for (int i = 0; i < partitions.size(); i++) {
      out.raw('.').number(partitions.get(i).offset);
    }
    return out;
  }

  /** How many partitions to follow now. Refuses a topic that is not the one that was followed. */
  private int partitionCountIn(Topic now) {
    if (!now.id().equals(topic.id())) {
      throw ErrorCode.TOPIC_NOT_FOUND.because(
          "Topic '" + topic.name() + "' was deleted and created again. Reconnect to follow it.");
    }
    return query.partitionCount(now);
  }

  private CompletableFuture<Long> resumeAt(TopicPartition partition, long offset) {
    return Futures.recover(
        () -> reads.offsetOf(partition, new OffsetQuery.AtOffset(offset)),
        refusal -> {
          logStartAbove(offset, refusal); // The first step reports what was skipped.
          return completedFuture(offset);
        });
  }

  private TopicPartition partitionAt(int index) {
    return new TopicPartition(topic.name(), query.firstPartition() + index);
  }

  /** One partition of the stream. */
  private final class FollowedPartition {
    private final TopicPartition partition;
    private final AtomicBoolean unread = new AtomicBoolean(true);
    private long offset;
    private Reads.@Nullable Watch watch;

    FollowedPartition(TopicPartition partition, long offset) {
      this.partition = partition;
      this.offset = offset;
    }

    /** Whether to read. The watch comes before the first read, so no record falls between them. */
    boolean takeUnread() {
      if (watch == null) {
        Runnable listener = onChange;
        watch =
            reads.watch(
                topic,
                partition.partition(),
                () -> {
                  unread.set(true);
                  listener.run();
                });
      }
      return unread.getAndSet(false);
    }

    void close() {
      if (watch != null) {
        watch.close();
      }
    }
  }
}
