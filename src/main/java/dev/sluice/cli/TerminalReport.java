package dev.sluice.cli;

import dev.sluice.embedded.tools.OfflineToolReport;
import java.io.PrintWriter;
import java.util.Locale;

/** Prints a command's lines, and on a terminal keeps a progress bar below them. */
final class TerminalReport implements OfflineToolReport {
  private static final int BAR_CELLS = 40;
  private static final int NO_BAR = -1;

  private final PrintWriter out;
  private final boolean showsProgress;
  private int shownPercent = NO_BAR;
  private int shownLength;

  TerminalReport(PrintWriter out, boolean showsProgress) {
    this.out = out;
    this.showsProgress = showsProgress;
  }

  @Override
  public void say(String line) {
    clearBar();
    out.println(line);
    out.flush();
  }

  @Override
  public void progress(long doneBytes, long totalBytes) {
    int percent = (int) (100 * doneBytes / Math.max(1, totalBytes));
    if (showsProgress && percent != shownPercent) {
      int filled = percent * BAR_CELLS / 100;
      String bar =
          String.format(
              Locale.ROOT,
              "[%s%s] %3d%% of %,.1f MiB",
              "#".repeat(filled),
              ".".repeat(BAR_CELLS - filled),
              percent,
              totalBytes / (double) (1 << 20));
      out.print("\r" + bar);
      out.flush();
      shownPercent = percent;
      shownLength = bar.length();
    }
  }

  void clearBar() {
    if (shownPercent != NO_BAR) {
      out.print("\r" + " ".repeat(shownLength) + "\r");
      out.flush();
      shownPercent = NO_BAR;
    }
  }
}
