package dev.sluice.history;

import dev.sluice.history.Anomaly.Kind;
import dev.sluice.history.History.Entry;
import dev.sluice.history.History.Partition;
import dev.sluice.history.History.Poll;
import dev.sluice.history.History.Read;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeSet;

/** Checks that reads and polls move forward, and pass over no record that is known to exist. */
final class ContinuityCheck {
  private record Cursor(String consumer, String name) {}

  private record GroupAndPartition(String group, Partition partition) {}

  private final Map<Partition, NavigableMap<Long, Entry>> logs;
  private final List<Anomaly> found = new ArrayList<>();

  private ContinuityCheck(Map<Partition, NavigableMap<Long, Entry>> logs) {
    this.logs = logs;
  }

  static List<Anomaly> check(History history, Map<Partition, NavigableMap<Long, Entry>> logs) {
    var continuity = new ContinuityCheck(logs);
    history.reads().forEach(continuity::checkRead);
    continuity.checkConsumers(history.polls());
    continuity.checkGroups(history.polls());
    return continuity.found;
  }

  private void checkRead(Read read) {
    long position = read.from();
    for (Entry entry : read.entries()) {
      checkStep("a read", read.partition(), position, entry.offset());
      position = entry.offset() + 1;
    }
    checkStep("a read", read.partition(), position, read.next());
  }

  /** A poll goes on from where the cursor that it sent stood, unless its answer says otherwise. */
  private void checkConsumers(List<Poll> polls) {
    var cursors = new HashMap<Cursor, Map<Partition, Long>>();
    for (Poll poll : polls) {
      var positions = new HashMap<Partition, Long>();
      if (!poll.repositioned()) {
        positions.putAll(
            cursors.getOrDefault(new Cursor(poll.consumer(), poll.cursorSent()), Map.of()));
      }
      for (Entry entry : poll.entries()) {
        Long position = positions.put(entry.partition(), entry.offset() + 1);
        if (position != null) {
          checkStep("consumer " + poll.consumer(), entry.partition(), position, entry.offset());
        }
      }
      cursors.put(new Cursor(poll.consumer(), poll.cursor()), positions);
    }
  }

  /** However often partitions move and rewind, the members between them leave no hole. */
  private void checkGroups(List<Poll> polls) {
    var delivered = new HashMap<GroupAndPartition, TreeSet<Long>>();
    for (Poll poll : polls) {
      for (Entry entry : poll.entries()) {
        delivered
            .computeIfAbsent(
                new GroupAndPartition(poll.group(), entry.partition()), share -> new TreeSet<>())
            .add(entry.offset());
      }
    }
    delivered.forEach(
        (share, offsets) -> {
          long position = 0;
          for (long offset : offsets) {
            checkStep("group " + share.group(), share.partition(), position, offset);
            position = offset + 1;
          }
        });
  }

  private void checkStep(String reader, Partition partition, long from, long to) {
    if (to < from) {
      String evidence = "%s went from %s to %s in %s".formatted(reader, from, to, partition);
      found.add(new Anomaly(Kind.WENT_BACKWARD, evidence));
    } else if (to > from && logs.containsKey(partition)) {
      Map.Entry<Long, Entry> next = logs.get(partition).ceilingEntry(from);
      if (next != null && next.getKey() < to) {
        found.add(new Anomaly(Kind.SKIPPED_RECORD, reader + " passed over " + next.getValue()));
      }
    }
  }
}
