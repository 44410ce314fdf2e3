package dev.sluice.engine;

/** Builds a refusal's {@code field} from the inside out, so that a good request builds none. */
public final class FieldPaths {
  private FieldPaths() {}

  /** The refusal of something within an entry of a list. */
  public static SluiceException within(String list, int index, SluiceException refusal) {
    return within(list + "[" + index + "]", refusal);
  }

  /** The refusal of something within an object. */
  public static SluiceException within(String object, SluiceException refusal) {
    Object field = refusal.facts().get("field");
    return refusal.at(field == null ? object : object + "." + field);
  }
}
