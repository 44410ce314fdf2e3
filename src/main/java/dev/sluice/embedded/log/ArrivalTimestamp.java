package dev.sluice.embedded.log;

import dev.sluice.engine.NewRecords;

/**
 * When records arrived, and whether their topic stamps them with that time.
 *
 * @param time epoch milliseconds
 */
public record ArrivalTimestamp(long time, boolean logAppendTime) {
  long timestampOf(long given) {
    return logAppendTime || given == NewRecords.NO_TIMESTAMP ? time : given;
  }
}
