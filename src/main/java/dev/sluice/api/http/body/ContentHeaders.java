package dev.sluice.api.http.body;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Names;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;

/** Reads what {@code Content-Type} and {@code Content-Encoding} say about a body. */
final class ContentHeaders {
  private ContentHeaders() {}

  /** The charset of a body that is to be read as JSON. Refuses a type that cannot be JSON. */
  static Charset jsonCharset(HttpServletRequest request) {
    String header = request.getContentType();
    if (header == null || header.equals(MediaType.APPLICATION_JSON_VALUE) || header.isBlank()) {
      return UTF_8;
    }
    MediaType type = parse(header);
    if (type == null || !mayBeJson(type)) {
      throw ErrorCode.UNSUPPORTED_MEDIA_TYPE.because(
          "This route cannot read Content-Type %s. Send application/json, in UTF-8."
              .formatted(Names.quote(header)));
    }
    return Objects.requireNonNullElse(type.getCharset(), UTF_8);
  }

  /** The charset of a body that is to be split into lines. Refuses an upload form. */
  static Charset linesCharset(HttpServletRequest request) {
    if (StringUtils.startsWithIgnoreCase(request.getContentType(), "multipart/")) {
      throw ErrorCode.UNSUPPORTED_MEDIA_TYPE.because(
          "split=lines cannot read a multipart body, as curl -F sends it. Send the file itself as"
              + " the body, as curl --data-binary @FILE does.");
    }
    return charset(request);
  }

  /** The charset that a body of any media type declares, else UTF-8. Refuses an unknown one. */
  static Charset charset(HttpServletRequest request) {
    String header = request.getContentType();
    if (header == null || !header.toLowerCase(Locale.ROOT).contains("charset")) {
      return UTF_8;
    }
    MediaType type = parse(header);
    if (type == null) {
      throw ErrorCode.UNSUPPORTED_MEDIA_TYPE.because(
          "The charset of Content-Type %s cannot be read. Name one such as UTF-8 or windows-1252."
              .formatted(Names.quote(header)));
    }
    return Objects.requireNonNullElse(type.getCharset(), UTF_8);
  }

  /** Whether the body is compressed. Refuses any coding but one layer of gzip. */
  static boolean isGzip(HttpServletRequest request) {
    if (request.getHeader(HttpHeaders.CONTENT_ENCODING) == null) {
      return false;
    }
    String codings =
        String.join(", ", Collections.list(request.getHeaders(HttpHeaders.CONTENT_ENCODING)));
    return switch (codings.strip().toLowerCase(Locale.ROOT)) {
      case "gzip", "x-gzip" -> true;
      case "identity", "" -> false;
      default ->
          throw ErrorCode.UNSUPPORTED_MEDIA_TYPE.because(
              "Content-Encoding %s is not supported. Use gzip, or none."
                  .formatted(Names.quote(codings)));
    };
  }

  private static @Nullable MediaType parse(String header) {
    try {
      return MediaType.parseMediaType(header);
    } catch (InvalidMediaTypeException e) {
      return null;
    }
  }

  private static boolean mayBeJson(MediaType type) {
    return type.getSubtype().equals("json")
        || "json".equals(type.getSubtypeSuffix())
        || type.equalsTypeAndSubtype(MediaType.TEXT_PLAIN)
        || type.equalsTypeAndSubtype(MediaType.APPLICATION_FORM_URLENCODED);
  }
}
