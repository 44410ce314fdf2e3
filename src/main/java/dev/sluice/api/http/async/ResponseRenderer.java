package dev.sluice.api.http.async;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Writes the response for an engine's result. */
public interface ResponseRenderer<T extends @Nullable Object> {
  void render(T result, HttpServletResponse response) throws IOException;

  /**
   * Whether the response fits a buffer of this size. Rendering it then costs less than waking a
   * request thread, so the thread that completed the result does it.
   */
  default boolean fits(T result, int bufferBytes) {
    return false;
  }

  /**
   * Writes a response of this API's own for a failure, if it has one, and returns whether it did.
   */
  default boolean tryRenderFailure(Throwable failure, HttpServletResponse response)
      throws IOException {
    return false;
  }
}
