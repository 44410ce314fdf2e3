package dev.sluice.api.http.forward;

import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/**
 * The URL that a client called, which an owner needs to answer with a link. Any client can send the
 * header, so use it only in the response to that same request.
 */
public final class OriginalUrlHeader {
  static final String HEADER = "Sluice-Called-Url";

  private OriginalUrlHeader() {}

  /** Has the URL go with the request, should that be passed on. */
  public static void remember(HttpServletRequest request, String url) {
    request.setAttribute(HEADER, url);
  }

  /** Null unless another replica has passed the request on, with a URL. */
  public static @Nullable String received(HttpServletRequest request) {
    return request.getHeader(RequestForwarder.FORWARDED) == null ? null : request.getHeader(HEADER);
  }
}
