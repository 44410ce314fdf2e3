package dev.sluice.api.http.request.mvc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestJson;
import dev.sluice.testkit.client.TestResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

@OnEmbedded
class BoundRouteFilterTest {
  private static final String SECRET = "the-secret-of-the-bound-routes";
  private static final String WAY_IN = "Test-Way-In";

  private static TestServer server;
  private static TestClient http;

  /** Tells the client whether its request came through the dispatcher servlet. */
  static final class WayInReporter implements WebMvcConfigurer, HandlerInterceptor {
    @Override
    public void addInterceptors(InterceptorRegistry registry) {
      registry.addInterceptor(this).order(Ordered.HIGHEST_PRECEDENCE);
    }

    @Override
    public boolean preHandle(
        HttpServletRequest request, HttpServletResponse response, Object handler) {
      Object mark = request.getAttribute(DispatcherServlet.WEB_APPLICATION_CONTEXT_ATTRIBUTE);
      response.setHeader(WAY_IN, mark == null ? "bound" : "servlet");
      return true;
    }
  }

  @BeforeAll
  static void start() {
    server =
        TestServer.start(
            "spring.main.sources=" + WayInReporter.class.getName(),
            "sluice.security.keys.k.secret=" + SECRET,
            "sluice.security.keys.k.grants=admin:*,produce:mine*,consume:mine*");
    http = server.client().as(SECRET);
    http.createTopic("mine", 1);
    http.createTopic("theirs", 1);
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /v1/topics/mine/records?acks=0   | {'records':[{'value':1}]} | 202
          /v1/topics/mine/raw?acks=0       | text                      | 202
          /v1/topics/mine/records          | {'records':[{'value':}]}  | 400
          /v1/topics/mine/records?ack=1    | {'records':[{'value':1}]} | 400
          /v1/topics/mine!/records         | {'records':[{'value':1}]} | 400
          /v1/topics/mine-too/records      | {'records':[{'value':1}]} | 404
          /v1/transactions                 | {}                        | 400
          /v1/consumers/none/poll          | {'waitMs':'soon'}         | 400
          /v1/consumers/none/poll          | {}                        | 404
          """)
  void aBoundRouteRespondsAsItDoesThroughTheServlet(String path, String body, int status) {
    TestResponse bound = post(path, body, "*/*").expect(status);
    TestResponse dispatched = post(path, body, "application/*").expect(status);

    assertThat(bound.header(WAY_IN)).hasValue("bound");
    assertThat(dispatched.header(WAY_IN)).hasValue("servlet");
    assertThat(bound.text()).isEqualTo(dispatched.text());
    assertThat(bound.header("Content-Type")).isEqualTo(dispatched.header("Content-Type"));
  }

  @ParameterizedTest
  @CsvSource({
    "/v1/topics/theirs/records, */*, 403",
    "/v1/topics/theirs/raw, application/json, 403",
    "/v1/topics/%74heirs/records, */*, 403",
    "/v1/topics/theirs;mine/records, */*, 403",
    "/v1/topics/mine/../theirs/records, */*, 404",
    "/v1/topics//records, */*, 404",
    "/v1/topics/mine/records, text/html, 406"
  })
  void noSpellingOfARequestGetsPastItsChecks(String path, String accept, int status) {
    post(path, "{'records':[{'value':1}]}", accept).expect(status);

    assertThat(http.highWatermarks("theirs")).containsExactly(0);
  }

  private static TestResponse post(String path, String body, String accept) {
    return http.postBytes(path, TestJson.text(body).getBytes(UTF_8), "Accept", accept);
  }
}
