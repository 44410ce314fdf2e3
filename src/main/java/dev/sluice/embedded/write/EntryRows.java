package dev.sluice.embedded.write;

import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.engine.WrittenOffsets;
import java.util.List;

/**
 * Rows that go in one journal entry with some records. Both methods run while the entry takes its
 * place in the journal, and only if it does: a refused entry calls neither. They must not block.
 */
public interface EntryRows {
  /** Nothing can refuse the entry any more, and no offset is handed out yet. */
  default void accepted() {}

  /** The rows, now that each write has its offsets. It must not fail. */
  RowEdits rows(List<WrittenOffsets> written);
}
