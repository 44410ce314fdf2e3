package dev.sluice.coordinator;

import dev.sluice.coordinator.group.ActivePoll.CompletedRead;
import dev.sluice.coordinator.group.ActivePoll.PlannedRead;
import dev.sluice.coordinator.machine.PartitionId;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.SluiceException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Does the reads of one attempt to fill a poll, with no lock held. A partition that cannot be read
 * is skipped, so that it keeps nothing else from being delivered.
 */
final class PollReader {
  private final TopicCache<?> topics;
  private final FetchOptions fetch;
  private final Set<PartitionId> unreadable = new HashSet<>();
  private @Nullable SluiceException failure;

  PollReader(TopicCache<?> topics, FetchOptions fetch) {
    this.topics = topics;
    this.fetch = fetch;
  }

  Set<PartitionId> unreadable() {
    return unreadable;
  }

  /** Why the first partition was skipped, unless it was only deleted. */
  @Nullable SluiceException failure() {
    return failure;
  }

  /** Reads one partition after another until the poll is full. */
  List<CompletedRead> read(List<PlannedRead> reads) {
    var results = new ArrayList<CompletedRead>();
    int records = 0;
    long bytes = 0;
    int maxBytes = reads.isEmpty() ? 0 : fetch.borrowBytes();
    for (PlannedRead read : reads) {
      if (records > 0 && (records >= fetch.maxRecords() || bytes >= maxBytes)) {
        break;
      }
      RecordSlice slice = read(read, fetch.maxRecords() - records, maxBytes - bytes, records == 0);
      if (slice == null) {
        continue;
      }
      if (slice.count() == 0 && records > 0) {
        break; // Its next record does not fit. The next poll reads it first.
      }
      if (slice.nextOffset() == read.fromOffset()) {
        unreadable.add(read.partition()); // Reading again at once would find no more.
      }
      results.add(new CompletedRead(read, slice));
      records += slice.count();
      bytes += slice.payloadBytes();
    }
    return results;
  }

  private @Nullable RecordSlice read(
      PlannedRead read, int maxRecords, long maxBytes, boolean atLeastOne) {
    ReadableTopic topic = topics.find(read.partition().topicId());
    int partition = read.partition().partition();
    if (topic == null) {
      unreadable.add(read.partition());
      return null;
    }
    try {
      return fetch
          .screen()
          .apply(topic.read(partition, read.fromOffset(), maxRecords, maxBytes, atLeastOne));
    } catch (SluiceException e) {
      // If retention has overtaken the read, the next plan starts at the new log start.
      if (read.fromOffset() >= topic.logStartOffset(partition)
          || e.code() != ErrorCode.OFFSET_OUT_OF_RANGE) {
        unreadable.add(read.partition());
        if (failure == null && e.code() != ErrorCode.TOPIC_NOT_FOUND) {
          failure = e;
        }
      }
      return null;
    }
  }
}
