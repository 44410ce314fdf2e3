package dev.sluice.api.http.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.api.http.request.EnumNames;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Names;
import java.util.List;

/** The fields that one kind of object may have: an enum's constants, written in camelCase. */
public final class AllowedJsonFields<E extends Enum<E>> {
  private final E[] constants;
  private final List<String> names;
  private final byte[][] quotedNames;

  public AllowedJsonFields(Class<E> type) {
    constants = type.getEnumConstants();
    names = EnumNames.wireNames(type);
    quotedNames = names.stream().map(n -> ('"' + n + '"').getBytes(UTF_8)).toArray(byte[][]::new);
  }

  /**
   * Reads a field's name and its colon. Refuses a field that is unknown or repeated.
   *
   * @param seen the fields that the object has had, as a sum of {@link #bit}s
   */
  public E read(JsonReader json, int seen) {
    int index = json.readName(quotedNames);
    if (index < 0) {
      index = lookUp(json.readName().text());
    }
    if ((seen & (1 << index)) != 0) {
      throw ErrorCode.INVALID_REQUEST
          .because("The field '" + names.get(index) + "' is repeated. Send it once.")
          .at(names.get(index));
    }
    return constants[index];
  }

  @SuppressWarnings("EnumOrdinal") // The bits never leave the parser.
  public static int bit(Enum<?> member) {
    return 1 << member.ordinal();
  }

  private int lookUp(String name) {
    int index = names.indexOf(name);
    if (index < 0) {
      throw ErrorCode.INVALID_REQUEST
          .because(
              "%s is not a field here. Use: %s."
                  .formatted(Names.quote(name), String.join(", ", names)))
          .at(name.substring(0, Math.min(name.length(), Names.MAX_LENGTH)));
    }
    return index;
  }
}
