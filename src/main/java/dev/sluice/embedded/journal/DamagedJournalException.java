package dev.sluice.embedded.journal;

import java.io.IOException;

/** Part of the journal that had been synced is missing or cannot be read. */
public final class DamagedJournalException extends IOException {
  private static final long serialVersionUID = 1;

  public DamagedJournalException(String fault) {
    super(fault);
  }
}
