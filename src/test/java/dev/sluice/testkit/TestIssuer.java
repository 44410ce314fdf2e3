package dev.sluice.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.sluice.testkit.client.TestJson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.List;

/** An OpenID Connect issuer on loopback: discovery, one signing key, and tokens to order. */
public final class TestIssuer implements AutoCloseable {
  /** One for all issuers, since a key takes a second to make. */
  private static final RSAKey KEY = newKey();

  private final HttpServer server;
  private volatile boolean down;

  public TestIssuer() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    String discovery = TestJson.text("{'issuer':'%s','jwks_uri':'%s/keys'}", uri(), uri());
    server.createContext("/main/.well-known/openid-configuration", call -> answer(call, discovery));
    server.createContext("/main/keys", call -> answer(call, new JWKSet(KEY).toString()));
    server.start();
  }

  public String uri() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/main";
  }

  public void setDown(boolean down) {
    this.down = down;
  }

  /** The claims of a good token that has no grants yet. */
  public JWTClaimsSet.Builder claims(String subject) {
    return new JWTClaimsSet.Builder()
        .issuer(uri())
        .subject(subject)
        .audience("sluice")
        .claim("exp", Instant.now().plusSeconds(3600).getEpochSecond());
  }

  String token(String subject, List<String> grants) {
    return sign(claims(subject).claim("grants", grants));
  }

  public String sign(JWTClaimsSet.Builder claims) {
    return sign(claims, KEY);
  }

  public static String sign(JWTClaimsSet.Builder claims, RSAKey key) {
    var header = new JWSHeader.Builder(JWSAlgorithm.RS256).keyID(key.getKeyID()).build();
    var token = new SignedJWT(header, claims.build());
    try {
      token.sign(new RSASSASigner(key));
    } catch (JOSEException e) {
      throw new IllegalStateException(e);
    }
    return token.serialize();
  }

  public static RSAKey newKey() {
    try {
      return new RSAKeyGenerator(2048).keyIDFromThumbprint(true).generate();
    } catch (JOSEException e) {
      throw new IllegalStateException(e);
    }
  }

  private void answer(HttpExchange call, String json) throws IOException {
    try (call) {
      byte[] body = json.getBytes(UTF_8);
      call.sendResponseHeaders(down ? 503 : 200, body.length);
      call.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
