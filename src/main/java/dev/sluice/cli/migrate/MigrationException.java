package dev.sluice.cli.migrate;

/** Why a migration cannot go on. The message has the remedy, and is all that is shown. */
public final class MigrationException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public MigrationException(String message) {
    super(message);
  }

  public MigrationException(String message, Throwable cause) {
    super(message, cause);
  }
}
