package dev.sluice.embedded.directory;

/**
 * The data directory cannot be used. The message is one line that names the cause and the remedy.
 */
public final class DataDirectoryException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public DataDirectoryException(String message) {
    super(message);
  }

  public DataDirectoryException(String message, Throwable cause) {
    super(message, cause);
  }
}
