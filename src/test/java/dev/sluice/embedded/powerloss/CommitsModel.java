package dev.sluice.embedded.powerloss;

import dev.sluice.coordinator.rows.OffsetRow;
import dev.sluice.embedded.topics.OpenTopic;
import dev.sluice.embedded.write.JournaledStorage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The offsets that groups have committed. Each commit leaves a row of its own as a witness. */
final class CommitsModel {
  private final List<WitnessedCommit> unsettled = new ArrayList<>();
  private final Map<Key, OffsetRow> settled = new HashMap<>();
  private Map<Key, OffsetRow> found = Map.of();

  private record Key(String group, UUID topicId, int partition) {
    static Key of(OffsetRow row) {
      return new Key(row.group(), row.topicId(), row.partition());
    }
  }

  private record WitnessedCommit(OffsetRow witness, List<OffsetRow> rows) {}

  /** A commit of these rows, the last of which no other commit writes over. */
  QueuedRequest.Part commit(List<OffsetRow> rows) {
    var commit = new WitnessedCommit(rows.get(rows.size() - 1), rows);
    unsettled.add(commit);
    return () -> survived(commit);
  }

  /** After a restart, the store holds exactly the commits that survived, and none past its log. */
  void check(JournaledStorage storage) {
    found = new HashMap<>();
    OffsetRow.forEach(storage.store(), row -> found.put(Key.of(row), row));
    unsettled.stream()
        .filter(this::survived)
        .forEach(commit -> commit.rows().forEach(row -> settled.put(Key.of(row), row)));
    unsettled.clear();
    BrokenPromise.require(
        found.equals(settled), "The offsets are not those committed", found, settled);
    for (OffsetRow row : found.values()) {
      OpenTopic topic = storage.catalog().find(row.topicId());
      BrokenPromise.require(
          topic == null || row.offset() <= topic.log(row.partition()).highWatermark(),
          "A commit is ahead of the log",
          row);
    }
  }

  private boolean survived(WitnessedCommit commit) {
    return found.containsKey(Key.of(commit.witness()));
  }
}
