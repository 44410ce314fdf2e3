package dev.sluice.testkit.storage;

import dev.sluice.embedded.tools.OfflineToolReport;

/** Keeps what verify or repair says. */
public final class RecordedReport implements OfflineToolReport {
  private final StringBuilder lines = new StringBuilder();

  @Override
  public void say(String line) {
    lines.append(line).append('\n');
  }

  @Override
  public void progress(long doneBytes, long totalBytes) {}

  @Override
  public String toString() {
    return lines.toString();
  }
}
