package dev.sluice.api.http.body;

import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/**
 * A body as it arrived, still compressed: the start of an array. It stays with its request, which
 * can then be passed on or handled again.
 */
@SuppressWarnings("ArrayRecordComponent") // Bodies are never compared.
public record ReceivedBody(byte[] bytes, int length) {
  public static final ReceivedBody EMPTY = new ReceivedBody(new byte[0], 0);

  private static final String ATTRIBUTE = ReceivedBody.class.getName();

  /** Null if none has been read. */
  public static @Nullable ReceivedBody of(HttpServletRequest request) {
    return (ReceivedBody) request.getAttribute(ATTRIBUTE);
  }

  public void attachTo(HttpServletRequest request) {
    request.setAttribute(ATTRIBUTE, this);
  }
}
