package dev.sluice.http.body;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.engine.ErrorCode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Brings text into UTF-8. A byte order mark outranks the charset that the request declares. */
final class Charsets {
  /** UTF-32LE comes before UTF-16LE, whose mark is the first half of its own. */
  private static final List<Mark> MARKS =
      Stream.of(UTF_8, Charset.forName("UTF-32LE"), Charset.forName("UTF-32BE"), UTF_16LE, UTF_16BE)
          .map(Mark::new)
          .toList();

  private Charsets() {}

  /** The text without its mark. Text that claims to be UTF-8 already is not checked. */
  static Body toUtf8(Body body, Charset declared) {
    if (body.length() > 0 && body.bytes()[body.start()] <= 0) {
      for (Mark mark : MARKS) {
        if (mark.begins(body)) {
          int start = body.start() + mark.bytes.length;
          return convert(body.replacedBy(body.bytes(), start, body.end()), mark.charset);
        }
      }
    }
    return convert(body, declared);
  }

  private static Body convert(Body body, Charset charset) {
    if (charset.equals(UTF_8)) {
      return body;
    }
    var source = new ByteArrayInputStream(body.bytes(), body.start(), body.length());
    var converted = new ByteArrayOutputStream(body.length());
    try (var reader = new InputStreamReader(source, charset.newDecoder());
        var writer = new OutputStreamWriter(converted, UTF_8.newEncoder())) {
      reader.transferTo(writer);
    } catch (CharacterCodingException e) {
      throw ErrorCode.INVALID_REQUEST.because(
          "The body is marked as %s, but is not valid in it. Send it as UTF-8."
              .formatted(charset.name()));
    } catch (IOException e) {
      throw new UncheckedIOException("Converting in memory failed", e);
    }
    return body.replacedBy(converted.toByteArray(), 0, converted.size());
  }

  private static final class Mark {
    private final Charset charset;
    private final byte[] bytes;

    Mark(Charset charset) {
      this.charset = charset;
      this.bytes = "\ufeff".getBytes(charset);
    }

    boolean begins(Body body) {
      int end = body.start() + bytes.length;
      return end <= body.end()
          && Arrays.equals(body.bytes(), body.start(), end, bytes, 0, bytes.length);
    }
  }
}
