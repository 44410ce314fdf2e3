package dev.sluice.embedded.tools;

/**
 * Where {@link DirectoryVerifier} and {@link DirectoryRepair} tell an operator what they find and
 * do.
 */
public interface ToolReport {
  /** One or two whole sentences. */
  void say(String line);

  /** How much of the segments has been read. */
  void progress(long doneBytes, long totalBytes);
}
