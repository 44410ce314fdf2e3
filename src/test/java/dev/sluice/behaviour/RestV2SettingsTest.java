package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.RawExchange;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestResponse;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A server on which no setting of Kafka REST v2 is at its default. */
@Timeout(60)
class RestV2SettingsTest {
  private static TestServer server;
  private static TestClient http;
  private static RestV2Client v2;

  private final String topic = SharedServerTestBase.unique("topic");
  private final String group = SharedServerTestBase.unique("group");

  @BeforeAll
  static void start() {
    server =
        TestServer.start(
            "sluice.rest-v2.dialect=strimzi",
            "sluice.rest-v2.auto-offset-reset=none",
            "sluice.rest-v2.idle-timeout=500ms",
            "sluice.rest-v2.repeat-after-reset=false",
            "sluice.rest-v2.trusted-proxies=127.0.0.0/8");
    http = server.client();
    v2 = new RestV2Client(http);
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void behindAProxyThatEndsEveryConnectionWithAResetADeliveryComesOnce() {
    http.createTopic(topic, 1);
    http.fill(topic, 0, 0, 2);
    RestV2Client.TestInstance instance = v2.subscribed(group, topic, "");

    RawExchange.readAndReset(server.url(), instance.path() + "/records");

    assertThat(instance.values()).isEmpty();
  }

  @Test
  void strimzisErrorCodesAreHttpStatuses() {
    http.get("/topics/" + topic).failed(404);
    http.createTopic(topic, 1);

    TestResponse reply =
        v2.produce(topic, "text", "{'partition':1},{'timestamp':9999999999999},{}");

    reply
        .has("/offsets/0/error_code", "404")
        .has("/offsets/1/error_code", "500")
        .has("/offsets/2/offset", "0");
  }

  @Test
  void anIdleInstanceEndsWithOrWithoutASubscriptionAndCanBeCreatedAgain() {
    http.createTopic(topic, 1);
    http.fill(topic, 0, 0, 2);
    v2.create(group, "{'name':'spare'}");

    // On a slow machine it can expire between two steps, and then starts over as a client would.
    SharedServerTestBase.eventually()
        .untilAsserted(
            () -> {
              RestV2Client.TestInstance instance =
                  v2.create(
                          group,
                          "{'name':'c','format':'json','auto.commit.enable':false,'auto.offset.reset':'earliest'}")
                      .subscribe(topic);
              assertThat(instance.values()).containsExactly(0, 1);
              instance.send("offsets", topic, 0).expect(204);
            });
    SharedServerTestBase.eventually()
        .untilAsserted(
            () ->
                http.get("/v1/groups/" + group)
                    .has("/members", "[]")
                    .has("/offsets/0/committed", "0"));

    http.get("/consumers/" + group + "/instances/c/records").failed(404, "expired");
    v2.create(group, "{'name':'c'}");
  }

  @Test
  void theSettingOutranksTheDialectsStartingPoint() {
    http.createTopic(topic, 1);

    SharedServerTestBase.eventually()
        .untilAsserted(() -> v2.create(group, "{}").subscribe(topic).poll().failed(409));
  }

  @Test
  void aTrustedProxyTellsTheUrlThatWasCalled() {
    String path = "/consumers/" + group;
    String[] older = {"X-Forwarded-Host", "old.example, inner", "X-Forwarded-Proto", "https"};

    v2.send("POST", path, "{'name':'a'}", older)
        .has("/base_uri", "'https://old.example%s/instances/a'", path);
    v2.send(
            "POST",
            path,
            "{'name':'b'}",
            "Forwarded",
            "for=10.0.0.1;Host=\"new.example:81\";proto=http, host=inner",
            older[0],
            older[1],
            "X-Forwarded-Path",
            "/kafka" + path + "/")
        .has("/base_uri", "'http://new.example:81/kafka%s/instances/b'", path);
    v2.send("POST", path, "{'name':'c'}", "X-Forwarded-Host", "a b").failed(400, "base-url");
  }
}
