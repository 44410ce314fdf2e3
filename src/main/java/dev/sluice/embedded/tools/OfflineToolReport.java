package dev.sluice.embedded.tools;

/** Where a command, such as verify or repair, tells an operator what it finds and does. */
public interface OfflineToolReport {
  /** One or two whole sentences. */
  void say(String line);

  /** How much of the segments has been read. */
  void progress(long doneBytes, long totalBytes);
}
