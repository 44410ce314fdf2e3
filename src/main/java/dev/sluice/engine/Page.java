package dev.sluice.engine;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A part of a list that is sorted by name.
 *
 * @param next the name to continue after, or null if nothing follows
 */
public record Page<T>(List<T> items, @Nullable String next) {
  public <R> Page<R> map(Function<T, R> change) {
    return new Page<>(items.stream().map(change).toList(), next);
  }

  /** Takes up to {@code limit} items, and one more to learn whether any follow. */
  public static <T> Page<T> of(Iterator<T> sorted, int limit, Function<T, String> name) {
    var items = new ArrayList<T>();
    while (items.size() < limit && sorted.hasNext()) {
      items.add(sorted.next());
    }
    return new Page<>(items, sorted.hasNext() ? name.apply(items.get(items.size() - 1)) : null);
  }
}
