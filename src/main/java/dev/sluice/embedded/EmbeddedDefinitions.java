package dev.sluice.embedded;

import dev.sluice.coordinator.DefinitionTable;
import dev.sluice.coordinator.rows.RowEdits;
import dev.sluice.coordinator.rows.Table;
import dev.sluice.embedded.write.JournaledStorage;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.concurrent.WorkerPool;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Definitions as rows of the metadata store. Each change is one journal entry. */
final class EmbeddedDefinitions extends DefinitionTable {
  private final JournaledStorage storage;

  EmbeddedDefinitions(JournaledStorage storage, WorkerPool oneThread) {
    super(oneThread, storage.memory());
    this.storage = storage;
    storage.store().scan(Table.DEFINITIONS, new byte[0], this::apply);
  }

  /** This is the only writer, so it is never behind. */
  @Override
  protected void catchUp() {}

  @Override
  protected boolean writeIf(BooleanSupplier condition, byte[] key, byte @Nullable [] value) {
    if (!condition.getAsBoolean()) {
      return false;
    }
    SluiceException.await(
        storage.submit(
            value == null
                ? new RowEdits().delete(Table.DEFINITIONS, key)
                : new RowEdits().put(Table.DEFINITIONS, key, value)));
    apply(key, value);
    return true;
  }
}
