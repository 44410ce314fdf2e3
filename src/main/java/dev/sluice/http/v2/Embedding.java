package dev.sluice.http.v2;

import dev.sluice.engine.Format;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The protocol's formats. One covers key and value alike. */
enum Embedding {
  BINARY(Format.BASE64),
  JSON(Format.JSON),
  TEXT(Format.TEXT);

  static final String SUPPORTED = "The supported formats are binary, json and text.";

  final Format format;
  final String word = name().toLowerCase(Locale.ROOT);
  final String mediaType = "application/vnd.kafka." + word + ".v2+json";

  Embedding(Format format) {
    this.format = format;
  }

  static Embedding of(Format format) {
    return switch (format) {
      case BASE64 -> BINARY;
      case JSON -> JSON;
      case TEXT -> TEXT;
    };
  }

  /** Null for a format that is not supported, such as {@code avro}. */
  static @Nullable Embedding named(String word) {
    for (Embedding each : values()) {
      if (each.word.equalsIgnoreCase(word)) {
        return each;
      }
    }
    return null;
  }
}
