package dev.sluice.api.http.restproxy;

import dev.sluice.engine.DataFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The protocol's formats. One covers key and value alike. */
enum EmbeddedFormat {
  BINARY(DataFormat.BASE64),
  JSON(DataFormat.JSON),
  TEXT(DataFormat.TEXT);

  static final String SUPPORTED = "The supported formats are binary, json and text.";

  final DataFormat dataFormat;
  final String word = name().toLowerCase(Locale.ROOT);
  final String mediaType = "application/vnd.kafka." + word + ".v2+json";

  EmbeddedFormat(DataFormat format) {
    this.dataFormat = format;
  }

  static EmbeddedFormat of(DataFormat format) {
    return switch (format) {
      case BASE64 -> BINARY;
      case JSON -> JSON;
      case TEXT -> TEXT;
    };
  }

  /** Null for a format that is not supported, such as {@code avro}. */
  static @Nullable EmbeddedFormat named(String word) {
    for (EmbeddedFormat each : values()) {
      if (each.word.equalsIgnoreCase(word)) {
        return each;
      }
    }
    return null;
  }
}
