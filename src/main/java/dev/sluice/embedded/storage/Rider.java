package dev.sluice.embedded.storage;

import dev.sluice.engine.Written;
import dev.sluice.store.Edits;
import java.util.List;

/**
 * Rows that go in one journal entry with some records. Both methods run while the entry takes its
 * place in the journal, and only if it does: a refused entry calls neither. They must not block.
 */
public interface Rider {
  /** Nothing can refuse the entry any more, and no offset is handed out yet. */
  default void accepted() {}

  /** The rows, now that each write has its offsets. It must not fail. */
  Edits rows(List<Written> written);
}
