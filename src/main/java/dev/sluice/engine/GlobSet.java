package dev.sluice.engine;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The names that match any of some globs, in which {@code *} stands for any run of characters. */
public final class GlobSet {
  /** The glob that matches every name. */
  public static final String ANY = "*";

  public static final GlobSet ALL = new GlobSet(List.of(ANY));

  private final List<String> globs;

  /** For each glob, the pieces of text around its stars. */
  private final String[][] pieces;

  private GlobSet(List<String> globs) {
    this.globs = globs;
    pieces = globs.stream().map(glob -> glob.split("\\*", -1)).toArray(String[][]::new);
  }

  public static GlobSet of(Collection<String> globs) {
    return globs.contains(ANY) ? ALL : new GlobSet(globs.stream().distinct().sorted().toList());
  }

  /** Sorted, so that sets that were given alike are equal. */
  public List<String> globs() {
    return globs;
  }

  /**
   * Whether it has this name. Given a glob, it says whether it has all of that glob's names: only a
   * star of ours can match a star of theirs.
   */
  public boolean contains(String name) {
    for (String[] glob : pieces) {
      if (matches(glob, name)) {
        return true;
      }
    }
    return false;
  }

  private static boolean matches(String[] glob, String name) {
    int last = glob.length - 1;
    if (last == 0) {
      return name.equals(glob[0]);
    }
    if (!name.startsWith(glob[0])) {
      return false;
    }
    int matched = glob[0].length();
    for (int i = 1; i < last; i++) {
      int found = name.indexOf(glob[i], matched);
      if (found < 0) {
        return false;
      }
      matched = found + glob[i].length();
    }
    return name.length() - matched >= glob[last].length() && name.endsWith(glob[last]);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GlobSet set && globs.equals(set.globs);
  }

  @Override
  public int hashCode() {
    return globs.hashCode();
  }

  @Override
  public String toString() {
    return globs.toString();
  }
}
