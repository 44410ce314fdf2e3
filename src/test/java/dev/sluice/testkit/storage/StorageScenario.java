package dev.sluice.testkit.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.coordinator.rows.OffsetRow;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.engine.SluiceException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The base of a test that has storage of its own. */
public abstract class StorageScenario {
  @TempDir public Path directory;
  public TestStorage data;

  @BeforeEach
  public void open() {
    data = new TestStorage(directory);
  }

  @AfterEach
  void close() {
    data.close();
  }

  /** Checks that a topic holds exactly what {@link TestStorage#fill} wrote at these offsets. */
  public void assertFilled(String topic, long from, long to) {
    assertThat(data.readAll(topic).stream().map(record -> record.offset() + record.value()))
        .containsExactlyElementsOf(
            LongStream.range(from, to).mapToObj(i -> i + TestStorage.valueOf(i)).toList());
  }

  /** Stores a group's offset in partition 0 of a topic. */
  public void commit(String topic, long offset) {
    var edits = new RowEdits();
    new OffsetRow("g", data.log(topic).identity().topicId(), 0, offset, null).put(edits);
    SluiceException.await(data.storage().submit(edits));
  }

  /** Every offset that a group has stored. */
  public List<Long> commits() {
    var offsets = new ArrayList<Long>();
    OffsetRow.forEach(data.storage().store(), row -> offsets.add(row.offset()));
    return offsets;
  }
}
