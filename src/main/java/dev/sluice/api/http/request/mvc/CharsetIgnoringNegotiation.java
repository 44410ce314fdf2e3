package dev.sluice.api.http.request.mvc;

import java.util.LinkedHashMap;
import java.util.List;
import org.springframework.http.MediaType;
import org.springframework.web.HttpMediaTypeNotAcceptableException;
import org.springframework.web.accept.HeaderContentNegotiationStrategy;
import org.springframework.web.context.request.NativeWebRequest;

/**
 * The Accept header without its charsets. JSON is always UTF-8, and Spring would find that it
 * cannot write another only after the handler had done its work.
 */
final class CharsetIgnoringNegotiation extends HeaderContentNegotiationStrategy {
  @Override
  public List<MediaType> resolveMediaTypes(NativeWebRequest request)
      throws HttpMediaTypeNotAcceptableException {
    return super.resolveMediaTypes(request).stream()
        .map(CharsetIgnoringNegotiation::withoutCharset)
        .toList();
  }

  private static MediaType withoutCharset(MediaType type) {
    if (type.getCharset() == null) {
      return type;
    }
    var parameters = new LinkedHashMap<>(type.getParameters());
    parameters.keySet().removeIf("charset"::equalsIgnoreCase);
    return new MediaType(type, parameters);
  }
}
