package dev.sluice.api.http.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.engine.ConsumerOptions.Assignor;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonBodyBinderTest {
  private static final int MAX_ENTRIES = 2;

  record Line(String item, long count) {}

  record Order(
      @Nullable Integer size,
      @Nullable Boolean rush,
      @Nullable Assignor assignor,
      @Nullable List<Line> lines,
      @Nullable Map<String, String> config) {}

  @Test
  void readsEveryKindOfField() {
    String body =
        """
        {'size': 3, 'rush': true, 'assignor': 'ROUNDROBIN',
         'lines': [{'count': 9007199254740993, 'item': 'é😀'}], 'config': {'a': 0.50, 'b': 'x'}}
        """;

    assertThat(read(body))
        .isEqualTo(
            new Order(
                3,
                true,
                Assignor.ROUND_ROBIN,
                List.of(new Line("é😀", 9007199254740993L)),
                Map.of("a", "0.50", "b", "x")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " \r\n", "{}", "{'size': null, 'lines': null}"})
  void optionalFieldsMayBeLeftOutOrNull(String body) {
    assertThat(read(body)).isEqualTo(new Order(null, null, null, null, null));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'sise': 3}                                  | sise           | Use: size, rush
          {'size': null, 'size': 3}                    | size           | repeated
          {'size': '3'}                                | size           | not the string '3'
          {'size': 1.5}                                | size           | not the number 1.5
          {'size': 1e2}                                | size           | a whole number
          {'size': 2147483648}                         | size           | to 2147483647
          {'size': [3]}                                | size           | not a list
          {'rush': 'true'}                             | rush           | true or false
          {'rush': 1}                                  | rush           | true or false
          {'assignor': 0}                              | assignor       | a string
          {'assignor': 'fair'}                         | assignor       | sticky, range, roundRobin
          {'lines': {}}                                | lines          | a list
          {'lines': [null]}                            | lines[0]       | not null
          {'lines': [{'item': 'a'}]}                   | lines[0].count | required
          {'lines': [{'item': null, 'count': 1}]}      | lines[0].item  | required
          {'lines': [{'item': 7}]}                     | lines[0].item  | a string
          {'lines': [{'item': '\\ud800'}]}             | lines[0].item  | surrogate
          {'lines': [{'item':'a','count':1}, {'x':1}]} | lines[1].x     | not a field
          {'config': {'a': 1, 'a': 1}}                 | config.a       | repeated
          {'config': {'a': null}}                      | config.a       | a string or a number
          """)
  void aFieldThatDoesNotFitIsRefusedByItsPath(String body, String field, String words) {
    SluiceException refusal = refusal(body);

    assertThat(refusal.code()).isEqualTo(ErrorCode.INVALID_REQUEST);
    assertThat(refusal.field()).isEqualTo(field);
    assertThat(refusal.detail()).contains(words);
  }

  @Test
  void brokenJsonIsRefusedWithItsLineAndColumn() {
    assertThat(refusal("{'size': 3,\r\n rush': true}").detail()).contains("line 2, column 2");
    assertThat(refusal("{}\n {}").detail()).contains("line 2, column 2", "more follows");
    assertThat(refusal("{'size': 3").detail()).contains("line 1, column 11", "ends too early");
  }

  @ParameterizedTest
  @ValueSource(strings = {"null", "[]", "3"})
  void theBodyMustBeAnObject(String body) {
    assertThat(refusal(body).detail()).startsWith("The body must be a JSON object");
  }

  @Test
  void deepNestingIsRefusedWhereItBegins() {
    assertThat(refusal("{'lines':" + "[".repeat(100_000)).field()).isEqualTo("lines[0]");
  }

  @Test
  void listsAndMapsAreBounded() {
    String line = "{'item':'a','count':1}";

    assertThat(read("{'lines':[%s,%s]}".formatted(line, line)).lines()).hasSize(MAX_ENTRIES);
    assertThat(refusal("{'lines':[%s,%s,%s]}".formatted(line, line, line)).code())
        .isEqualTo(ErrorCode.LIMIT_EXCEEDED);
    assertThat(refusal("{'config':{'a':1,'b':2,'c':3}}").code())
        .isEqualTo(ErrorCode.LIMIT_EXCEEDED);
  }

  @Test
  void aDamagedBodyIsReadOrRefusedInPlainWords() {
    String whole = "{'size':3,'rush':true,'lines':[{'item':'a\\n','count':-1}],'config':{'a':1.5}}";
    String noise = "{}[]',:\\-+.eEn0/ \0";
    var random = new Random(1);
    int refused = 0;
    for (int i = 0; i < 20_000; i++) {
      var body = new StringBuilder(whole);
      body.setCharAt(random.nextInt(body.length()), noise.charAt(random.nextInt(noise.length())));
      body.setLength(i % 2 == 0 ? body.length() : random.nextInt(body.length()));
      try {
        read(body.toString());
      } catch (SluiceException refusal) {
        assertThat(refusal.detail()).doesNotContain("java", "jackson", "Feature", "line -");
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(15_000);
  }

  private static Order read(String body) {
    return JsonBodyBinder.read(body.replace('\'', '"'), Order.class, MAX_ENTRIES);
  }

  private static SluiceException refusal(String body) {
    return catchThrowableOfType(SluiceException.class, () -> read(body));
  }
}
