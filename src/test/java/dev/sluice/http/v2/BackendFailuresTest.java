package dev.sluice.http.v2;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.behaviour.Json;
import dev.sluice.engine.ConsumerOptions.Dialect;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Written;
import dev.sluice.http.error.Problems;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;

/** The failures that a healthy server does not show. */
class BackendFailuresTest {
  private final SluiceException unconfirmed = ErrorCode.ENGINE_UNAVAILABLE.because("No leader.");

  private final MockHttpServletResponse response = new MockHttpServletResponse();

  @ParameterizedTest
  @CsvSource({
    "CORRUPT_DATA, CONFLUENT, 500, 50002,",
    "INTERNAL, CONFLUENT, 500, 50002,",
    "ENGINE_UNAVAILABLE, CONFLUENT, 500, 50003, 1",
    "NOT_ENOUGH_REPLICAS, CONFLUENT, 500, 50003, 1",
    "DISK_FULL, CONFLUENT, 500, 50003, 1",
    "DISK_FULL, STRIMZI, 500, 500, 1",
    "OVERLOADED, CONFLUENT, 503, 503, 1"
  })
  void eachHasItsCode(
      ErrorCode failure, Dialect dialect, int status, int code, @Nullable String retryAfter) {
    var options =
        new RestV2Options(dialect, OffsetReset.LATEST, Duration.ofMinutes(5), true, "", List.of());

    new Problems(List.of(new V2Errors(options)))
        .write(new MockHttpServletRequest("POST", "/topics/t"), response, failure.because("Why."));

    assertThat(response.getStatus()).isEqualTo(status);
    assertThat(response.getHeader("Retry-After")).isEqualTo(retryAfter);
    assertThat(body()).isEqualTo(Json.text("{'error_code':%s,'message':'Why.'}", code));
  }

  @Test
  void aWriteThatFailedInPartIsAnsweredInTheOrderOfTheRequest() throws IOException {
    var rejected = new TreeMap<>(Map.of(0, ErrorCode.RECORD_TOO_LARGE.because("Large.")));
    var entries = List.of(new Written.Entry(1, 7L), new Written.Entry(2, null));
    String failed =
        "{'partition':null,'offset':null,'error_code':%s,'error':'%2$s','message':'%2$s'}";

    assertThat(
            new ProduceAnswer(Dialect.CONFLUENT, rejected)
                .tryToExplain(unconfirmed.with("offsets", entries), response))
        .isTrue();

    assertThat(body())
        .startsWith(
            Json.text(
                "{'offsets':[%s,%s,%s],",
                Json.text(failed, 50002, "Large."),
                Json.text("{'partition':1,'offset':7,'error_code':null,'error':null}"),
                Json.text(failed, 50003, "No leader.")));
  }

  @Test
  void aWriteOfWhichNothingIsConfirmedIsLeftToBeAnError() throws IOException {
    var answer = new ProduceAnswer(Dialect.CONFLUENT, new TreeMap<>());

    assertThat(
            answer.tryToExplain(
                unconfirmed.with("offsets", List.of(new Written.Entry(2, null))), response))
        .isFalse();
    assertThat(body()).isEmpty();
  }

  private String body() {
    return new String(response.getContentAsByteArray(), UTF_8);
  }
}
