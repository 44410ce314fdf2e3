package dev.sluice.history;

import dev.sluice.history.Anomaly.Kind;
import dev.sluice.history.History.Entry;
import dev.sluice.history.History.Partition;
import dev.sluice.history.History.Poll;
import dev.sluice.history.History.Read;
import dev.sluice.history.History.SentWrite;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds reads that were sent after one record of a transaction had been seen, and still had a high
 * watermark that hid another.
 */
final class AtomicVisibilityCheck {
  private AtomicVisibilityCheck() {}

  static List<Anomaly> find(History history, Map<String, Entry> byValue) {
    Map<String, Long> firstSeen = firstSeen(history);
    Map<Partition, NavigableMap<Long, Long>> lowest = lowestWatermarksSince(history.reads());
    var found = new ArrayList<Anomaly>();
    for (SentWrite write : history.writes()) {
      Optional<String> witness =
          write.values().stream()
              .filter(firstSeen::containsKey)
              .min(Comparator.comparing(firstSeen::get));
      if (witness.isEmpty()) {
        continue;
      }
      long seenAt = firstSeen.get(witness.get());
      write.values().stream()
          .map(byValue::get)
          .filter(entry -> entry != null && hidden(entry, lowest.get(entry.partition()), seenAt))
          .findFirst()
          .map(entry -> entry + " could not be read after " + witness.get() + " was seen")
          .ifPresent(evidence -> found.add(new Anomaly(Kind.TRANSACTION_SEEN_IN_PART, evidence)));
    }
    return found;
  }

  private static boolean hidden(
      Entry entry, @Nullable NavigableMap<Long, Long> lowest, long after) {
    Map.Entry<Long, Long> watermark = lowest == null ? null : lowest.higherEntry(after);
    return watermark != null && watermark.getValue() <= entry.offset();
  }

  private static Map<String, Long> firstSeen(History history) {
    var times = new HashMap<String, Long>();
    for (Read read : history.reads()) {
      read.entries().forEach(entry -> times.merge(entry.value(), read.answeredAt(), Math::min));
    }
    for (Poll poll : history.polls()) {
      poll.entries().forEach(entry -> times.merge(entry.value(), poll.answeredAt(), Math::min));
    }
    return times;
  }

  /** For each partition and time, the lowest high watermark of the reads sent then or later. */
  private static Map<Partition, NavigableMap<Long, Long>> lowestWatermarksSince(List<Read> reads) {
    var lowest = new HashMap<Partition, NavigableMap<Long, Long>>();
    for (Read read :
        reads.stream().sorted(Comparator.comparing(Read::sentAt).reversed()).toList()) {
      var since = lowest.computeIfAbsent(read.partition(), partition -> new TreeMap<>());
      long later = since.isEmpty() ? Long.MAX_VALUE : since.firstEntry().getValue();
      since.put(read.sentAt(), Math.min(later, read.highWatermark()));
    }
    return lowest;
  }
}
