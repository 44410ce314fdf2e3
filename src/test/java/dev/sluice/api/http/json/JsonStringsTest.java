package dev.sluice.api.http.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class JsonStringsTest {
  private final ByteArrayOutputStream written = new ByteArrayOutputStream();
  private final JsonOutput out =
      new JsonOutput((bytes, length, last) -> written.write(bytes, 0, length));

  @Test
  void aStringIsUnquotedAsJacksonUnquotesIt() {
    var random = new RandomJson(2);
    var span = new UnescapedJsonBuffer();
    for (int i = 0; i < 5_000; i++) {
      byte[] quoted = random.string().getBytes(UTF_8);
      String expected = JsonMapper.shared().readTree(quoted).stringValue();
      span.setUnquoted(random.embed(quoted), 1, 1 + quoted.length);
      assertThat(span.text()).isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"\\ud83d\"", "\"\\ude00\\ud83d\"", "\"\\ud83dx\"", "\"\\ud83d\\n\""})
  void halfASurrogatePairIsRefusedRatherThanReplaced(String quoted) {
    assertThatThrownBy(
            () -> new UnescapedJsonBuffer().setUnquoted(quoted.getBytes(UTF_8), 0, quoted.length()))
        .hasMessageContaining("half of a surrogate pair");
  }

  @Test
  void everyCharacterSurvivesBeingWrittenAcrossManyBuffers() throws IOException {
    var text = new StringBuilder();
    IntStream.rangeClosed(0, Character.MAX_CODE_POINT)
        .filter(c -> Character.getType(c) != Character.SURROGATE)
        .forEach(text::appendCodePoint);

    out.string(text.toString()).finish();

    assertThat(readBack().contentEquals(text)).isTrue();
  }

  @Test
  void aByteThatIsNotUtf8IsWrittenAsTheReplacementCharacter() throws IOException {
    out.string(new byte[] {'a', (byte) 0xc3, '"'}, 0, 3).finish();

    assertThat(readBack()).isEqualTo("a\ufffd\"");
  }

  @Test
  void longBase64IsOneUnbrokenString() throws IOException {
    byte[] bytes = new byte[200_001];
    new Random(3).nextBytes(bytes);

    out.base64(bytes, 1, bytes.length).finish();

    assertThat(Base64.getDecoder().decode(readBack()))
        .isEqualTo(Arrays.copyOfRange(bytes, 1, bytes.length));
  }

  private String readBack() {
    return JsonMapper.shared().readTree(written.toByteArray()).stringValue();
  }
}
