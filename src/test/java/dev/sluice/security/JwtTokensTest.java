package dev.sluice.security;

import static dev.sluice.testkit.SharedServerTestBase.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.SecuredTestBase;
import dev.sluice.testkit.TestIssuer;
import dev.sluice.testkit.client.EventStreamReader;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestResponse;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** JWTs from an OpenID Connect issuer. */
class JwtTokensTest extends SecuredTestBase {
  /** A token is taken for this long after its {@code exp}. */
  private static final int SKEW_SECONDS = 30;

  @Test
  void grantsComeAsAListOrAsWordsAndOtherEntriesArePassedOver() {
    for (Object claim :
        List.of(List.of("openid", 7, "group:b", "produce:a-*"), "openid group:b  produce:a-*")) {
      caller(issuer.sign(issuer.claims("etl").claim("grants", claim)))
          .has("", "{'name':'etl','grants':['produce:a-*','group:b']}");
    }
    caller(issuer.sign(issuer.claims("etl"))).expect(200).has("/grants", "[]");
  }

  @Test
  void aTokenWithAWrongOrMissingClaimIsRefusedByName() {
    long now = Instant.now().getEpochSecond();
    Map.of(
            "aud", issuer.claims("a").audience("another"),
            "iss", issuer.claims("a").issuer("https://login.example"),
            "sub", issuer.claims("a").subject(null),
            "exp claim", issuer.claims("a").claim("exp", null),
            "expired", issuer.claims("a").claim("exp", now - 2 * SKEW_SECONDS),
            "used before", issuer.claims("a").claim("nbf", now + 600))
        .forEach(
            (fault, claims) ->
                caller(issuer.sign(claims)).refused(401, "unauthenticated").saying(fault));
  }

  @Test
  void clientIdIsTheAudienceOnlyOfATokenWithoutAud() {
    JWTClaimsSet.Builder claims = issuer.claims("etl").claim("aud", null);

    caller(issuer.sign(claims)).refused(401, "unauthenticated").saying("aud", "client_id");
    caller(issuer.sign(claims.claim("client_id", "another"))).refused(401, "unauthenticated");
    caller(issuer.sign(claims.claim("client_id", List.of(7)))).refused(401, "unauthenticated");
    caller(issuer.sign(claims.claim("client_id", "sluice"))).expect(200).has("/name", "'etl'");
    caller(issuer.sign(claims.audience("another"))).refused(401, "unauthenticated").saying("aud");
  }

  @Test
  void aTokenThatTheIssuerDidNotSignIsRefused() throws JOSEException {
    JWTClaimsSet.Builder claims = issuer.claims("a").claim("grants", "admin:*");
    var symmetric = new SignedJWT(new JWSHeader(JWSAlgorithm.HS256), claims.build());
    symmetric.sign(new MACSigner(new byte[32]));
    String foreign = TestIssuer.sign(claims, TestIssuer.newKey());
    String[] good = issuer.sign(issuer.claims("a")).split("\\.", -1);
    String altered = good[0] + "." + foreign.split("\\.", -1)[1] + "." + good[2];
    String unsigned = new PlainJWT(claims.build()).serialize();

    // The third unknown key finds that the issuer has been asked often enough.
    for (String token :
        List.of(foreign, foreign, foreign, altered, unsigned, symmetric.serialize(), "ey.b.c")) {
      caller(token).refused(401, "unauthenticated");
    }
  }

  @Test
  void aTokenThatExpiresEndsItsStreamAndIsNoLongerRemembered() throws IOException {
    root.createTopic(topic, 1);
    // On a machine that stalls, a token may be out of date before it arrives: then try a longer
    // one.
    for (int seconds = 2; ; seconds *= 2) {
      long expiry = Instant.now().getEpochSecond() - SKEW_SECONDS + seconds;
      String token =
          issuer.sign(issuer.claims("a").claim("grants", "consume:*").claim("exp", expiry));
      EventStreamReader stream;
      try {
        stream =
            new EventStreamReader(
                server.url(), "/v1/topics/" + topic + "/stream", "Authorization: Bearer " + token);
      } catch (AssertionError refused) {
        assertThat(Instant.now().getEpochSecond()).isGreaterThanOrEqualTo(expiry + SKEW_SECONDS);
        continue;
      }
      try (stream) {
        eventually()
            .until(() -> String.valueOf(stream.next().comment()).startsWith("unauthenticated"));
        assertThat(stream.next()).isNull();
      }
      eventually()
          .untilAsserted(() -> caller(token).refused(401, "unauthenticated").saying("expired"));
      return;
    }
  }

  @Test
  @OnEmbedded
  void anIssuerThatIsDownStopsOnlyTokensAndOnlyUntilItsKeysAreKnown() {
    try (var flaky = new TestIssuer()) {
      flaky.setDown(true);
      Stream<String> jwt =
          Stream.of("issuer-uri=" + flaky.uri(), "grants-claim=realm.roles", "bytes-per-second=1B");
      try (var own = start(key("root", ROOT, ""), jwt.map(s -> "sluice.security.jwt." + s))) {
        TestClient client = own.client();
        var claims = flaky.claims("a").claim("realm", Map.of("roles", List.of("group:g")));

        client.as(ROOT).get("/v1/caller").expect(200);
        client.as(flaky.sign(claims)).get("/v1/caller").refused(503, "engine-unavailable");
        flaky.setDown(false);
        client.as(flaky.sign(claims)).get("/v1/caller").has("/grants", "['group:g']");
        flaky.setDown(true);
        client.as(flaky.sign(flaky.claims("b"))).get("/v1/caller").expect(200);

        TestClient renewed = client.as(flaky.sign(flaky.claims("c").jwtID("renewed")));
        client
            .as(flaky.sign(flaky.claims("c")))
            .post("/v1/producers", " ".repeat(1000))
            .expect(403);
        renewed.get("/v1/caller").refused(429, "quota-exceeded");
      }
    }
  }

  private TestResponse caller(String token) {
    return anonymous.as(token).get("/v1/caller");
  }
}
