package dev.sluice.embedded.directory;

/** The data directory cannot be used. The message names the cause and the remedy, in one line. */
public final class DataDirectoryException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public DataDirectoryException(String message) {
    super(message);
  }

  public DataDirectoryException(String message, Throwable cause) {
    super(message, cause);
  }
}
