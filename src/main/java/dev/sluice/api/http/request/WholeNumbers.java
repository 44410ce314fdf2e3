package dev.sluice.api.http.request;

import dev.sluice.engine.Names;
import dev.sluice.engine.SluiceException;
import org.jspecify.annotations.Nullable;

/** Whole numbers in a path, a query or a body. Ranges include both ends. */
public final class WholeNumbers {
  private static final int DEFAULT_PAGE_LIMIT = 1000;

  private WholeNumbers() {}

  /** Reads decimal digits with an optional minus, and refuses all else as the given field. */
  public static long parseLong(String field, String text, long min, long max) {
    if (!isDecimal(text)) {
      throw outside(field, Names.quote(text), min, max);
    }
    try {
      return check(field, Long.parseLong(text), min, max);
    } catch (NumberFormatException e) {
      throw outside(field, Names.quote(text), min, max);
    }
  }

  public static int parseInt(String field, String text, int min, int max) {
    return (int) parseLong(field, text, min, max);
  }

  /** A partition's number, given as the path or query parameter {@code partition}. */
  public static int partition(String text) {
    return parseInt("partition", text, 0, Integer.MAX_VALUE);
  }

  /** The query parameter {@code limit} of a route that lists things by name. */
  public static int pageLimit(@Nullable String text) {
    return text == null ? DEFAULT_PAGE_LIMIT : parseInt("limit", text, 1, Integer.MAX_VALUE);
  }

  public static long check(String field, long value, long min, long max) {
    if (value < min || value > max) {
      throw outside(field, Long.toString(value), min, max);
    }
    return value;
  }

  /** {@link Long#parseLong} alone would also take a plus and the digits of other scripts. */
  private static boolean isDecimal(String text) {
    for (int i = text.startsWith("-") ? 1 : 0; i < text.length(); i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return true;
  }

  static SluiceException outside(String field, String given, long min, long max) {
    return FieldChecks.mustBe(field, "a whole number from " + min + " to " + max, given);
  }
}
