package dev.sluice.api.http.body;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.Limits;
import dev.sluice.memory.MemoryPool;
import java.nio.charset.Charset;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.mock.web.MockHttpServletRequest;

/** What decoding a body that has arrived costs. None of these waits, so none is an open request. */
class RequestBodyReaderTest {
  private static final String TEXT = ("€".repeat(999) + "\n").repeat(100);

  private final MemoryPool pool = new MemoryPool(1 << 30);
  private final RequestBodyReader bodies =
      new RequestBodyReader(Limits.DEFAULTS, Duration.ZERO, pool, null);

  @Test
  void convertedTextIsChargedAsMuchAsTheSameTextInUtf8() {
    long utf8 = charge(TEXT.getBytes(UTF_8), "text/plain");

    assertThat(utf8).isGreaterThan(TEXT.getBytes(UTF_8).length);
    assertThat(charge(TEXT.getBytes(Charset.forName("cp1252")), "text/plain;charset=cp1252"))
        .isEqualTo(utf8);
    assertThat(charge(TEXT.getBytes(Charset.forName("UTF-16")), "text/plain")).isEqualTo(utf8);
    assertThat(pool.usedBytes()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\ufeff"})
  void utf8IsNotCopied(String mark) {
    byte[] sent = (mark + TEXT).getBytes(UTF_8);

    try (BufferedBody body = bodies.readLines(arrived(sent, "text/plain; charset=utf-8"), 0)) {
      assertThat(body.bytes()).isSameAs(sent);
      assertThat(new String(sent, body.start(), body.length(), UTF_8)).isEqualTo(TEXT);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void aMarkAloneIsAnEmptyText(Charset charset) {
    try (BufferedBody body =
        bodies.readLines(arrived("\ufeff".getBytes(charset), "text/plain"), 0)) {
      assertThat(body.length()).isZero();
    }
  }

  private long charge(byte[] sent, String type) {
    try (BufferedBody body = bodies.readLines(arrived(sent, type), 0)) {
      assertThat(new String(body.bytes(), body.start(), body.length(), UTF_8)).isEqualTo(TEXT);
      return pool.usedBytes();
    }
  }

  private static MockHttpServletRequest arrived(byte[] body, String type) {
    var request = new MockHttpServletRequest("POST", "/");
    request.setContentType(type);
    request.setContent(body);
    new ReceivedBody(body, body.length).attachTo(request);
    return request;
  }
}
