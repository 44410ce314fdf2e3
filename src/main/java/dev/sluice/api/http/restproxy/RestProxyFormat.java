package dev.sluice.api.http.restproxy;

import dev.sluice.engine.KeyValueFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The protocol's formats. One covers key and value alike. */
enum RestProxyFormat {
  BINARY(KeyValueFormat.BASE64),
  JSON(KeyValueFormat.JSON),
  TEXT(KeyValueFormat.TEXT);

  static final String SUPPORTED = "The supported formats are binary, json and text.";

  final KeyValueFormat dataFormat;
  final String word = name().toLowerCase(Locale.ROOT);
  final String mediaType = "application/vnd.kafka." + word + ".v2+json";

  RestProxyFormat(KeyValueFormat format) {
    this.dataFormat = format;
  }

  static RestProxyFormat of(KeyValueFormat format) {
    return switch (format) {
      case BASE64 -> BINARY;
      case JSON -> JSON;
      case TEXT -> TEXT;
    };
  }

  /** Null for a format that is not supported, such as {@code avro}. */
  static @Nullable RestProxyFormat named(String word) {
    for (RestProxyFormat each : values()) {
      if (each.word.equalsIgnoreCase(word)) {
        return each;
      }
    }
    return null;
  }
}
