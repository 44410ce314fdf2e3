package dev.sluice.api.http.restproxy;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Names;
import dev.sluice.engine.SluiceException;
import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;

/** Reads {@code Content-Type} and {@code Accept}. Versions and parameters make no difference. */
final class KafkaMediaTypes {
  static final String GENERIC_TYPE = "application/vnd.kafka.v2+json";

  /** What {@link #formatIn} gives for a type that leaves the format open. */
  private static final String ANY = "";

  private static final Pattern KAFKA_TYPE =
      Pattern.compile("application/vnd\\.kafka(?:\\.([a-z]+))?(?:\\.v[12])?\\+json");

  private KafkaMediaTypes() {}

  /** The format of a body. Whether it is supported matters only if it carries records. */
  static String requireKnownBody(HttpServletRequest request) {
    String header = Objects.requireNonNullElse(request.getContentType(), "");
    String type = bare(header);
    String format =
        type.isEmpty() || type.equals(MediaType.APPLICATION_OCTET_STREAM_VALUE)
            ? ANY
            : formatIn(type);
    if (format == null) {
      throw unsupported(header);
    }
    return format;
  }

  static RestProxyFormat ofProduce(HttpServletRequest request) {
    if (RestProxyFormat.JSON.mediaType.equals(request.getContentType())) {
      return RestProxyFormat.JSON;
    }
    String format = requireKnownBody(request);
    RestProxyFormat embeddedFormat =
        format.equals(ANY) ? RestProxyFormat.BINARY : RestProxyFormat.named(format);
    if (embeddedFormat == null) {
      throw unsupported(request.getContentType());
    }
    return embeddedFormat;
  }

  static void requireAcceptable(HttpServletRequest request) {
    if (accepted(request).isEmpty()) {
      throw ErrorCode.NOT_ACCEPTABLE.because(
          "The Accept header rules out the answer. Accept " + GENERIC_TYPE + ", or leave it out.");
    }
  }

  /** Refuses a poll that accepts only other formats than its instance's. */
  static void requireAccepts(HttpServletRequest request, RestProxyFormat embeddedFormat) {
    List<String> accepted = accepted(request);
    if (!accepted.contains(ANY) && !accepted.contains(embeddedFormat.word)) {
      throw mismatch(
          "The instance has the format %s. Accept %s."
              .formatted(embeddedFormat.word, embeddedFormat.mediaType));
    }
  }

  /** For a read without an instance: the first supported format that is named, else binary. */
  static RestProxyFormat ofRead(HttpServletRequest request) {
    List<String> accepted = accepted(request);
    for (String format : accepted) {
      RestProxyFormat embeddedFormat = RestProxyFormat.named(format);
      if (embeddedFormat != null) {
        return embeddedFormat;
      }
    }
    if (!accepted.contains(ANY)) {
      throw mismatch("The Accept header names no format that records can have.");
    }
    return RestProxyFormat.BINARY;
  }

  private static List<String> accepted(HttpServletRequest request) {
    String first = request.getHeader(HttpHeaders.ACCEPT);
    if (first == null || first.isBlank()) {
      return List.of(ANY);
    }
    var formats = new ArrayList<String>();
    for (String header : Collections.list(request.getHeaders(HttpHeaders.ACCEPT))) {
      for (String entry : header.split(",", -1)) {
        String type = bare(entry);
        String format = type.equals("*/*") || type.equals("application/*") ? ANY : formatIn(type);
        if (format != null) {
          formats.add(format);
        }
      }
    }
    return formats;
  }

  /** Null for a type that is not the protocol's. */
  private static @Nullable String formatIn(String type) {
    if (type.equals(MediaType.APPLICATION_JSON_VALUE)) {
      return ANY;
    }
    Matcher kafka = KAFKA_TYPE.matcher(type);
    return kafka.matches() ? Objects.requireNonNullElse(kafka.group(1), ANY) : null;
  }

  private static String bare(String type) {
    int parameters = type.indexOf(';');
    return (parameters < 0 ? type : type.substring(0, parameters)).strip().toLowerCase(Locale.ROOT);
  }

  private static SluiceException unsupported(String type) {
    return ErrorCode.UNSUPPORTED_MEDIA_TYPE.because(
        "Content-Type %s is not supported. Send %s, or for records a type such as %s. %s"
            .formatted(
                Names.quote(type),
                GENERIC_TYPE,
                RestProxyFormat.JSON.mediaType,
                RestProxyFormat.SUPPORTED));
  }

  private static SluiceException mismatch(String detail) {
    return ErrorCode.NOT_ACCEPTABLE
        .because(detail + " " + RestProxyFormat.SUPPORTED)
        .withApiCode(RestProxyErrors.FORMAT_MISMATCH);
  }
}
