package dev.sluice.coordinator.rows;

import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.DataFormat;
import java.util.Arrays;
import java.util.function.Function;

/**
 * The stored names of a consumer's enum options. They must not change when a constant is renamed.
 */
final class StoredEnumNames {
  private StoredEnumNames() {}

  static String of(Assignor assignor) {
    return switch (assignor) {
      case STICKY -> "sticky";
      case RANGE -> "range";
      case ROUND_ROBIN -> "roundRobin";
    };
  }

  static String of(OffsetReset reset) {
    return switch (reset) {
      case EARLIEST -> "earliest";
      case LATEST -> "latest";
      case NONE -> "none";
    };
  }

  static String of(DataFormat format) {
    return switch (format) {
      case JSON -> "json";
      case TEXT -> "text";
      case BASE64 -> "base64";
    };
  }

  static Assignor assignor(String word) {
    return find(Assignor.values(), StoredEnumNames::of, word);
  }

  static OffsetReset offsetReset(String word) {
    return find(OffsetReset.values(), StoredEnumNames::of, word);
  }

  static DataFormat format(String word) {
    return find(DataFormat.values(), StoredEnumNames::of, word);
  }

  private static <T> T find(T[] choices, Function<T, String> wording, String word) {
    return Arrays.stream(choices)
        .filter(choice -> wording.apply(choice).equals(word))
        .findFirst()
        .orElseThrow(RowReader::malformed);
  }
}
