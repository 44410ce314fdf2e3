package dev.sluice.api.http.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.engine.SluiceException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class Rfc3339TimesTest {
  @ParameterizedTest
  @CsvSource({
    "2026-01-01T00:00:00Z, 1767225600000",
    "2026-01-01t00:00:00z, 1767225600000",
    "2026-01-01 00:00:00Z, 1767225600000",
    "2026-01-01T01:30:00+01:30, 1767225600000",
    "2026-01-01T01:30:00 01:30, 1767225600000",
    "2025-12-31T19:00:00-05:00, 1767225600000",
    "2025-12-31T23:59:60Z, 1767225600000",
    "2026-01-01T00:00:00.5Z, 1767225600500",
    "2026-01-01T00:00:00.123000000000Z, 1767225600123",
    "2026-01-01T00:00:00.123000000001Z, 1767225600124",
    "2026-01-01T00:00:00.9999Z, 1767225601000",
    "1969-12-31T23:59:59.999Z, 0"
  })
  void aTimeIsTheFirstTimestampThatIsNotBeforeIt(String time, long timestamp) {
    assertThat(Rfc3339Times.parse("time", time)).isEqualTo(timestamp);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "1767225600000",
        "2026-01-01",
        "2026-01-01T00:00:00",
        "2026-01-01T00:00Z",
        "2026-02-30T00:00:00Z",
        "2026-01-01T24:00:00Z",
        "2026-01-01T00:00:00.Z",
        "2026-01-01T00:00:00+25:00"
      })
  void anythingElseIsRefusedWithAnExample(String time) {
    assertThatThrownBy(() -> Rfc3339Times.parse("from", time))
        .isInstanceOf(SluiceException.class)
        .hasMessageContainingAll("from must be", "2026-01-01T09:30:00Z");
  }
}
