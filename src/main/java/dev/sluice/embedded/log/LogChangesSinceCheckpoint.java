package dev.sluice.embedded.log;

import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.NoSuchFileException;
import java.util.List;

/** What one log has changed since the last checkpoint, taken at the moment the next one began. */
public final class LogChangesSinceCheckpoint {
  private final LogSegments log;
  private final List<LogSegment> segments;
  private final List<SegmentState> states;
  private final boolean directoryChanged;

  LogChangesSinceCheckpoint(LogSegments log, List<LogSegment> segments, boolean directoryChanged) {
    this.log = log;
    this.segments = segments;
    this.states = segments.stream().map(LogSegment::state).toList();
    this.directoryChanged = directoryChanged;
  }

  public LogIdAndDirectory identity() {
    return log.identity;
  }

  /** The segments to record. The last is the one being appended to. */
  public List<SegmentState> states() {
    return states;
  }

  /** Whether the log's directory may be new, so that its parent needs a sync. */
  public boolean directoryChanged() {
    return directoryChanged;
  }

  public boolean isDeleted() {
    return log.isClosed();
  }

  /** Makes the captured batches durable. Appends go on meanwhile. */
  public void sync() throws IOException {
    try {
      for (int i = 0; i < segments.size(); i++) {
        if (states.get(i).size() > 0) {
          segments.get(i).sync();
        }
      }
      if (directoryChanged) {
        log.logs.disk.syncDirectory(identity().directory());
      }
    } catch (ClosedChannelException | NoSuchFileException e) {
      if (!isDeleted()) {
        throw e;
      }
    }
  }

  /**
   * Call once the checkpoint is durable. It freezes the complete segments, so that the cleaner may
   * remove or rewrite them.
   */
  public void confirm() {
    log.freezeBelow(states.get(states.size() - 1).baseOffset());
  }
}
