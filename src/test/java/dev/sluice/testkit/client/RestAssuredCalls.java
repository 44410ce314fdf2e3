package dev.sluice.testkit.client;

import static io.restassured.config.DecoderConfig.decoderConfig;
import static io.restassured.config.EncoderConfig.encoderConfig;
import static io.restassured.config.HttpClientConfig.httpClientConfig;
import static io.restassured.config.RedirectConfig.redirectConfig;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.restassured.RestAssured;
import io.restassured.config.RestAssuredConfig;
import io.restassured.response.Response;
import io.restassured.specification.RequestSpecification;
import java.io.IOException;
import java.net.URI;
import java.util.Optional;
import org.apache.http.HttpResponse;
import org.apache.http.client.HttpClient;
import org.apache.http.entity.BufferedHttpEntity;
import org.apache.http.impl.client.DefaultHttpClient;
import org.apache.http.impl.client.DefaultHttpRequestRetryHandler;
import org.apache.http.impl.conn.PoolingClientConnectionManager;
import org.apache.http.protocol.HttpContext;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests with REST Assured, set up to hide nothing: it repeats no request, follows no
 * redirect, and adds no charset or encoding.
 */
@SuppressWarnings("deprecation") // REST Assured takes only this kind of Apache's client.
final class RestAssuredCalls {
  static final int MAX_CONNECTIONS = 200;

  private static final int TIMEOUT_MS = 40_000;
  private static final long LEASE_TIMEOUT_MS = 5_000;
  private static final PoolingClientConnectionManager CONNECTIONS = newPool();
  private static final RestAssuredConfig CONFIG =
      RestAssuredConfig.config()
          .httpClient(
              httpClientConfig()
                  .httpClientFactory(RestAssuredCalls::newClient)
                  .setParam("http.socket.timeout", TIMEOUT_MS)
                  .setParam("http.conn-manager.timeout", LEASE_TIMEOUT_MS))
          .redirect(redirectConfig().followRedirects(false))
          .encoderConfig(encoderConfig().appendDefaultContentCharsetToContentTypeIfUndefined(false))
          .decoderConfig(decoderConfig().noContentDecoders());

  private RestAssuredCalls() {}

  static TestResponse send(
      URI server,
      @Nullable String authorization,
      String method,
      String path,
      @Nullable String json) {
    RequestSpecification request = RestAssured.given().config(CONFIG).urlEncodingEnabled(false);
    if (authorization != null) {
      request.header("Authorization", authorization);
    }
    if (json != null) {
      request.contentType("application/json").body(json.getBytes(UTF_8));
    }
    Response response = request.request(method, server + path);
    return new TestResponse(
        method + " " + server + path,
        response.statusCode(),
        name -> Optional.ofNullable(response.header(name)),
        response.asByteArray());
  }

  private static HttpClient newClient() {
    var client = new DefaultHttpClient(CONNECTIONS);
    client.setHttpRequestRetryHandler(new DefaultHttpRequestRetryHandler(0, false));
    client.addResponseInterceptor(RestAssuredCalls::readWholeBody);
    return client;
  }

  /** REST Assured never reads an empty body, and so would keep its connection out of the pool. */
  private static void readWholeBody(HttpResponse response, HttpContext context) throws IOException {
    if (response.getEntity() != null) {
      response.setEntity(new BufferedHttpEntity(response.getEntity()));
    }
  }

  private static PoolingClientConnectionManager newPool() {
    var pool = new PoolingClientConnectionManager();
    pool.setMaxTotal(MAX_CONNECTIONS);
    pool.setDefaultMaxPerRoute(MAX_CONNECTIONS);
    return pool;
  }
}
