package dev.sluice.api.http.request;

import org.jspecify.annotations.Nullable;

/** The {@code limit} of a route that lists things by name. */
public final class Paging {
  private static final int DEFAULT_LIMIT = 1000;

  private Paging() {}

  public static int limit(@Nullable String text) {
    return text == null
        ? DEFAULT_LIMIT
        : WholeNumbers.parseInt("limit", text, 1, Integer.MAX_VALUE);
  }
}
