package dev.sluice.api.http.json;

import dev.sluice.api.http.tomcat.TomcatAccess;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.springframework.http.MediaType;

/** A JSON response. One that fits the output's buffer has a length; a longer one is chunked. */
public final class JsonResponse implements JsonOutput.Sink {
  private final HttpServletResponse response;
  private final String contentType;
  private boolean begun;

  private JsonResponse(HttpServletResponse response, String contentType) {
    this.contentType = contentType;
    this.response = response;
  }

  public static JsonOutput open(HttpServletResponse response) {
    return open(response, MediaType.APPLICATION_JSON_VALUE);
  }

  public static JsonOutput open(HttpServletResponse response, String contentType) {
    return new JsonOutput(new JsonResponse(response, contentType));
  }

  /**
   * As above, for a response that may be known to fit Tomcat's buffer. If it {@code fits}, no
   * Content-Length is set, because that would make this thread write to the socket. Tomcat adds it.
   */
  public static JsonOutput open(HttpServletResponse response, String contentType, boolean fits) {
    if (!fits) {
      return open(response, contentType);
    }
    response.setContentType(contentType);
    return new JsonOutput(
        (bytes, length, last) -> response.getOutputStream().write(bytes, 0, length));
  }

  @Override
  public void accept(byte[] bytes, int length, boolean last) throws IOException {
    if (!begun) {
      begun = true;
      response.setContentType(contentType);
      if (last) {
        response.setContentLength(length);
      }
    }
    if (last && length <= response.getBufferSize()) {
      response.getOutputStream().write(bytes, 0, length);
    } else {
      TomcatAccess.writeUnbuffered(response, ByteBuffer.wrap(bytes, 0, length));
    }
  }
}
