package dev.sluice.kafka.client;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The version that starts each value in the topics of groups and producers. Keys have none: a row
 * in a later format must replace the earlier one when Kafka compacts.
 */
public final class RowFormatVersion {
  private static final byte VERSION = 1;

  private RowFormatVersion() {}

  /** The value that stores a row. Null, which deletes, stays null. */
  public static byte @Nullable [] wrap(byte @Nullable [] row) {
    return row == null ? null : ByteBuffer.allocate(1 + row.length).put(VERSION).put(row).array();
  }

  /** The row in a value, unless this release does not know its format. */
  public static byte[] unwrap(byte[] value) {
    if (value.length == 0) {
      throw unknownRecord();
    }
    if (value[0] != VERSION) {
      throw refusal(
          "a record in format %s, and this release reads only %s"
              .formatted(Byte.toUnsignedInt(value[0]), VERSION));
    }
    return Arrays.copyOfRange(value, 1, value.length);
  }

  /** For a kind of record that this release does not know, which it must not pass over. */
  public static SluiceException unknownRecord() {
    return refusal("a record that this release does not know");
  }

  private static SluiceException refusal(String what) {
    return ErrorCode.ENGINE_UNAVAILABLE.because(
        "One of Sluice's own topics has %s. Upgrade this replica, and let nothing else write there."
            .formatted(what));
  }
}
