package dev.sluice.api.http.request;

import static java.util.stream.Collectors.joining;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.TestJson;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A constraint has no effect without {@code @Valid} on the body and on each list that leads to it.
 */
class BodyLimitsTest extends SharedServerTestBase {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          POST | consumers              | autoCommitIntervalMs    | {'autoCommitIntervalMs':-1}
          POST | consumers              | sessionTimeoutMs        | {'sessionTimeoutMs':499}
          POST | consumers              | maxPollIntervalMs       | {'maxPollIntervalMs':1800001}
          POST | consumers              | handoverTimeoutMs       | {'handoverTimeoutMs':1800001}
          POST | consumers              | partitions[0].partition | {'partitions':[{'topic':'t','partition':-1}]}
          PUT  | consumers/c/assignment | partitions[0].partition | {'partitions':[{'topic':'t','partition':-1}]}
          POST | consumers/c/seek       | partitions[0].partition | {'to':'latest','partitions':[{'topic':'t','partition':-1}]}
          POST | consumers/c/seek       | offsets[0].offset       | {'offsets':[{'topic':'t','partition':0,'offset':-1}]}
          POST | consumers/c/commit     | offsets[0].partition    | {'offsets':[{'topic':'t','partition':-1,'offset':0}]}
          POST | consumers/c/commit     | offsets[0].partition    | {'offsets':[{'topic':'t','partition':-1,'offset':-1}]}
          PUT  | groups/g/offsets       | offsets[0].offset       | {'offsets':[{'topic':'t','partition':0,'offset':-1}]}
          """)
  void aNumberOutOfRangeIsRefusedByItsField(String method, String path, String field, String body) {
    http.send(
            http.request("/v1/" + path)
                .method(method, BodyPublishers.ofString(TestJson.text(body))))
        .refused(400, "invalid-request")
        .has("/field", "'" + field + "'");
  }

  @Test
  void ofSeveralBadFieldsTheFirstDeclaredIsNamed() {
    var fields =
        List.of(
            "autoCommitIntervalMs", "sessionTimeoutMs", "maxPollIntervalMs", "handoverTimeoutMs");

    for (int first = 0; first < fields.size(); first++) {
      String body =
          fields.stream().skip(first).map(f -> "'" + f + "':-1").collect(joining(",", "{", "}"));
      http.send(http.request("/v1/consumers").POST(BodyPublishers.ofString(TestJson.text(body))))
          .refused(400, "invalid-request")
          .has("/field", "'" + fields.get(first) + "'");
    }
  }

  @Test
  void aLongNoteIsRefusedByItsField() {
    String body = "{'offsets':[{'topic':'t','partition':0,'offset':0,'metadata':'%s'}]}";

    http.send(
            http.request("/v1/consumers/c/commit")
                .POST(BodyPublishers.ofString(TestJson.text(body, "x".repeat(4097)))))
        .refused(400, "invalid-request")
        .has("/field", "'offsets[0].metadata'");
  }
}
