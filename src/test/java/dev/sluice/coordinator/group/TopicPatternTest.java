package dev.sluice.coordinator.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.engine.SluiceException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicPatternTest {
  @Test
  void aPatternMatchesWholeNamesOnly() {
    TopicPattern pattern = TopicPattern.compile("orders-\\d{4}(-[a-f0-9]{8}){2}");

    assertThat(pattern.matches("orders-2030-0123abcd-0123abcd")).isTrue();
    assertThat(pattern.matches("old-orders-2030-0123abcd-0123abcd")).isFalse();
  }

  @Test
  void aPatternThatWouldBacktrackForEverAnswers() {
    assertThat(TopicPattern.compile("(a+)+b").matches("a".repeat(249))).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "''; empty",
        "*-orders; RE2 syntax",
        "(a)\\1; RE2 syntax",
        "(?=a)b; RE2 syntax",
        "a{1000}b{1000}c{1000}; repeats too much",
        "((a{1000}){1000}){1000}; repeats too much",
        "((a{1,999}[)]){1,999}){999,}; repeats too much",
        "a{1000}\\Q\\E{1000}\\Q\\E{1000}; repeats too much",
        "(a){99999999999999999999}; repeats too much"
      })
  void aBadPatternIsRefusedWithItsCause(String pattern, String cause) {
    assertThatThrownBy(() -> TopicPattern.compile(pattern))
        .hasMessageContaining(cause)
        .isInstanceOfSatisfying(
            SluiceException.class, e -> assertThat(e.field()).isEqualTo("pattern"));
  }

  @Test
  void theLengthHasALimit() {
    String longest = "(".repeat(499) + "ab" + ")".repeat(499);

    assertThat(TopicPattern.compile(longest).matches("ab")).isTrue();
    assertThatThrownBy(() -> TopicPattern.compile(longest + "c")).hasMessageContaining("1000");
  }
}
