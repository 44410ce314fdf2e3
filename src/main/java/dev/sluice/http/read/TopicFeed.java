package dev.sluice.http.read;

import static dev.sluice.http.json.JsonOutput.literal;

import dev.sluice.engine.Consumers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Fetch;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Place;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Slice;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicPartition;
import dev.sluice.engine.Topics;
import dev.sluice.http.json.JsonOutput;
import dev.sluice.http.read.RecordWriter.Style;
import dev.sluice.record.RecordCursor;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Where a stream stands in each of its partitions, and the events that move it on. One thread uses
 * it at a time, except for {@link #hasChanged}.
 */
final class TopicFeed implements AutoCloseable {
  /** Small, because a reader that stalls has the rest of a step dropped and read again. */
  private static final Fetch STEP = new Fetch(2000, 256 * 1024, 0);

  /** A lane with its watch. */
  private static final long LANE_BYTES = 256;

  private static final byte[] DATA = literal("\ndata: ");
  private static final byte[] EVENT_END = literal("\n\n");

  private final Topics topics;
  private final Reads reads;
  private final Limits limits;
  private final StreamQuery query;
  private final Style style;
  private final Topic topic;
  private final byte[] idPrefix;
  private final List<Lane> lanes = new CopyOnWriteArrayList<>();
  private Runnable onChange = () -> {};
  private int turn;

  /** Finds the starting offsets, or refuses the query. */
  TopicFeed(Topics topics, Reads reads, Limits limits, StreamQuery query, Style style) {
    this.topics = topics;
    this.reads = reads;
    this.limits = limits;
    this.query = query;
    this.style = style;
    this.topic = topics.get(query.topic());
    this.idPrefix = literal("id: " + StreamId.prefix(topic, query.firstPartition()));
    int width = query.width(topic);
    StreamId lastId = query.lastId();
    if (lastId != null && lastId.topicTag().equals(StreamId.tagOf(topic))) {
      lastId.checkWithin(query.firstPartition(), width);
      lastId.offsets().forEach(this::resumeLane);
    }
    // What an id does not cover came after it: new partitions, or a whole new topic.
    addLanes(width, lastId == null ? query.from() : new Place.Earliest());
  }

  long heapBytes() {
    return lanes.size() * LANE_BYTES;
  }

  /** From the next {@link #advance} on, runs this on an engine thread when there may be news. */
  void watch(Runnable listener) {
    onChange = listener;
  }

  /** Whether the topic has gone or grown. Watches tell of neither a new partition nor a new id. */
  boolean hasChanged() {
    try {
      return query.width(current()) > lanes.size();
    } catch (SluiceException e) {
      return true;
    }
  }

  void writeIdAlone(EventSink sink) throws IOException {
    writeId(new JsonOutput(sink)).raw(EVENT_END).finish();
  }

  /**
   * Gives each partition one step, until the sink stalls.
   *
   * @return whether it wrote anything or has more to read
   */
  boolean advance(EventSink sink) throws IOException {
    addLanes(query.width(current()), new Place.Earliest());
    boolean busy = false;
    for (int i = 0; i < lanes.size() && !sink.isStalled(); i++) {
      turn = (turn + 1) % lanes.size();
      Lane lane = lanes.get(turn);
      if (lane.takeNews()) {
        busy |= step(lane, sink);
      }
    }
    return busy;
  }

  @Override
  public void close() {
    lanes.forEach(Lane::close);
  }

  private boolean step(Lane lane, EventSink sink) throws IOException {
    long before = lane.offset;
    try {
      var from = new Place.Offset(lane.offset);
      Slice slice = SluiceException.await(reads.read(lane.partition, from, STEP, Runnable::run));
      current(); // The read went by name, so it may have met a new topic.
      writeRecords(lane, slice, sink);
      if (lane.offset > before && lane.offset < slice.highWatermark()) {
        lane.news.set(true);
      }
    } catch (SluiceException refusal) {
      skipToLogStart(lane, refusal, sink);
    }
    return lane.offset > before;
  }

  private void writeRecords(Lane lane, Slice slice, EventSink sink) throws IOException {
    if (slice.count() == 0) {
      lane.offset = slice.nextOffset();
      return;
    }
    var out = new JsonOutput(sink);
    var writer = new RecordWriter(out, style, limits);
    var opening = new RecordOpening(lane.partition);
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

  private void skipToLogStart(Lane lane, SluiceException refusal, EventSink sink)
      throws IOException {
    long logStart = logStartAbove(lane.offset, refusal);
    current();
    var skipped = new Consumers.Skipped(lane.partition, lane.offset, logStart);
    lane.offset = logStart;
    lane.news.set(true);
    writeId(new JsonOutput(sink).raw("event: skipped\n"))
        .raw(DATA)
        .raw(PartitionObjects.of(skipped))
        .raw(EVENT_END)
        .finish();
  }

  /** The log start, if the refusal says that it has moved past the offset. Else it is thrown. */
  private static long logStartAbove(long offset, SluiceException refusal) {
    if (refusal.facts().get("logStartOffset") instanceof Long logStart && logStart > offset) {
      return logStart;
    }
    throw refusal;
  }

  private JsonOutput writeId(JsonOutput out) throws IOException {
    out.raw(idPrefix);
    for (int i = 0; i < lanes.size(); i++) {
      out.raw('.').number(lanes.get(i).offset);
    }
    return out;
  }

  private Topic current() {
    Topic now = topics.get(topic.name());
    if (!now.id().equals(topic.id())) {
      throw ErrorCode.TOPIC_NOT_FOUND.because(
          "Topic '" + topic.name() + "' was deleted and created again. Reconnect to follow it.");
    }
    return now;
  }

  private void resumeLane(long offset) {
    TopicPartition partition = nextPartition();
    try {
      reads.offsetOf(partition, new Place.Offset(offset));
    } catch (SluiceException refusal) {
      logStartAbove(offset, refusal); // The first step reports what was skipped.
    }
    lanes.add(new Lane(partition, offset));
  }

  private void addLanes(int width, Place from) {
    while (lanes.size() < width) {
      TopicPartition partition = nextPartition();
      lanes.add(new Lane(partition, reads.offsetOf(partition, from)));
    }
  }

  private TopicPartition nextPartition() {
    return new TopicPartition(topic.name(), query.firstPartition() + lanes.size());
  }

  /** One partition of the stream. */
  private final class Lane {
    private final TopicPartition partition;
    private final AtomicBoolean news = new AtomicBoolean(true);
    private long offset;
    private Reads.@Nullable Watch watch;

    Lane(TopicPartition partition, long offset) {
      this.partition = partition;
      this.offset = offset;
    }

    /** Whether to read. The watch comes before the first read, so no record falls between them. */
    boolean takeNews() {
      if (watch == null) {
        Runnable listener = onChange;
        watch =
            reads.watch(
                partition,
                () -> {
                  news.set(true);
                  listener.run();
                });
      }
      return news.getAndSet(false);
    }

    void close() {
      if (watch != null) {
        watch.close();
      }
    }
  }
}
