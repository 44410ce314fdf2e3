package dev.sluice.api.http.request;

import dev.sluice.engine.Names;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Enum values on the wire: written in camelCase, and read in any letter case. */
public final class EnumNames {
  private static final Pattern WORD_START = Pattern.compile("_(.)");
  private static final ClassValue<List<String>> WIRE_NAMES =
      new ClassValue<>() {
        @Override
        protected List<String> computeValue(Class<?> type) {
          return Stream.of(type.getEnumConstants())
              .map(constant -> camelCase(((Enum<?>) constant).name()))
              .toList();
        }
      };

  private EnumNames() {}

  /** The constant of an enum that the text names. Other text is refused as the given field. */
  public static <E> E parse(String field, String text, Class<E> type) {
    List<String> names = wireNames(type);
    for (int i = 0; i < names.size(); i++) {
      if (names.get(i).equalsIgnoreCase(text)) {
        return type.getEnumConstants()[i];
      }
    }
    throw FieldChecks.mustBe(field, "one of " + String.join(", ", names), Names.quote(text));
  }

  /** As {@link #parse}, with a value for when the text is absent. */
  public static <E extends Enum<E>> E parseOr(String field, @Nullable String text, E absent) {
    return text == null ? absent : parse(field, text, absent.getDeclaringClass());
  }

  /** How a constant is written: {@code ROUND_ROBIN} as {@code roundRobin}. */
  public static String wireName(Enum<?> constant) {
    return camelCase(constant.name());
  }

  /** How each constant of an enum is written, in their order. */
  public static List<String> wireNames(Class<?> type) {
    return WIRE_NAMES.get(type);
  }

  private static String camelCase(String constant) {
    return WORD_START
        .matcher(constant.toLowerCase(Locale.ROOT))
        .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT));
  }
}
