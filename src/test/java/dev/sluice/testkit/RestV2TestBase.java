package dev.sluice.testkit;

import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestResponse;
import org.junit.jupiter.api.BeforeEach;

/** The base of a test of Kafka REST v2. The topic exists, with two partitions. */
public abstract class RestV2TestBase extends SharedServerTestBase {
  public static final String MANUAL = "'auto.commit.enable':false";

  public final RestV2Client v2 = new RestV2Client(http);

  @BeforeEach
  void createTheTopic() {
    http.createTopic(topic, 2);
  }

  /** What partition 0 holds, as the native API shows it in text. */
  public TestResponse stored() {
    return http.read(topic, 0, "valueFormat=text").expect(200);
  }
}
