package dev.sluice.api.http.errors;

import dev.sluice.engine.SluiceException;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The error responses of an API other than the native one, such as the REST Proxy's. */
public interface ErrorFormat {
  /** Null if the request is not for this API. It may have failed before any route was found. */
  @Nullable ErrorDocument format(HttpServletRequest request, SluiceException refusal);

  /** A response whose body is the document as JSON. */
  record ErrorDocument(int status, String contentType, Map<String, Object> document) {}
}
