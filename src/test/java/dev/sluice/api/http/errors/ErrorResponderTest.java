package dev.sluice.api.http.errors;

import static dev.sluice.engine.ErrorCode.ENGINE_UNAVAILABLE;
import static dev.sluice.engine.ErrorCode.OVERLOADED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.api.http.tomcat.ErrorPageValve.ErrorPageInstaller;
import dev.sluice.engine.RefusalFacts.ExpectedSequence;
import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestResponse;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Isolated;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServer;

/** The failures that a healthy server does not produce, thrown by a servlet in a real Tomcat. */
@ExtendWith(OutputCaptureExtension.class)
@Isolated("It reads the log")
class ErrorResponderTest {
  private static final String PRODUCE = "/v1/topics/t/records";
  private static final ErrorResponder PROBLEMS = new ErrorResponder(List.of());
  private WebServer server;
  private TestClient http;
  private volatile RuntimeException failure;

  @BeforeEach
  void start() {
    var factory = new TomcatServletWebServerFactory(0);
    factory.setAddress(InetAddress.getLoopbackAddress());
    new ErrorPageInstaller(PROBLEMS).customize(factory);
    server =
        factory.getWebServer(context -> context.addServlet("f", new Failing()).addMapping("/"));
    server.start();
    http = new TestClient(URI.create("http://localhost:" + server.getPort()));
  }

  @AfterEach
  void stop() {
    server.stop();
    server.destroy();
  }

  @Test
  void aRefusalFromAFutureKeepsItsFactsAndIsNotLogged(CapturedOutput log) {
    failure =
        new CompletionException(OVERLOADED.because("Too busy.").with(new ExpectedSequence(7)));

    TestResponse reply = http.post(PRODUCE, "").refused(503, "overloaded");

    reply.has("/retriable", "true").has("/nextSequence", "7").has("/outcome", "'not-written'");
    assertThat(reply.header("Retry-After")).contains("1");
    assertThat(log).doesNotContain("Too busy");
  }

  @Test
  void anUnknownOutcomeIsNeverCalledNotWritten() {
    failure = ENGINE_UNAVAILABLE.because("The sync failed.").outcomeUnknown();

    http.post("/v1/transactions", "").has("/outcome", "'unknown'");
  }

  @Test
  void aBugIsLoggedAndNotShownAndMayHaveWritten(CapturedOutput log) {
    failure = new IllegalStateException("a private detail");

    TestResponse reply =
        http.post(PRODUCE, "").refused(500, "internal").has("/outcome", "'unknown'");

    assertThat(reply.text()).doesNotContain("a private detail", "IllegalState");
    assertThat(log).contains("a private detail");
  }

  @Test
  void aBugThatEscapesToTomcatIsAProblemToo() {
    failure = new IllegalStateException("escaped");

    http.get("/v1/topics").refused(500, "internal").lacks("/outcome");
  }

  private final class Failing extends HttpServlet {
    private static final long serialVersionUID = 1;

    @Override
    protected void doPost(HttpServletRequest request, HttpServletResponse response) {
      PROBLEMS.write(request, response, failure);
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) {
      throw failure;
    }
  }
}
