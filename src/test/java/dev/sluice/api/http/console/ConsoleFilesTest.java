package dev.sluice.api.http.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.TestResponse;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How the console's files are served. What they do is tested in a browser, in src/test/node. */
class ConsoleFilesTest extends SharedServerTestBase {
  @ParameterizedTest
  @CsvSource({
    "'', text/html",
    "main.js, text/javascript",
    "styles/base.css, text/css",
    "icon.svg, image/svg+xml",
    "vendor/uplot.js, text/javascript",
    "vendor/uplot.css, text/css"
  })
  void aFileComesWithItsTypeAndThePolicy(String path, String mediaType) {
    TestResponse file = http.get("/console/" + path).expect(200);

    assertThat(file.text()).isNotEmpty();
    assertThat(file.header("Content-Type").orElseThrow()).startsWith(mediaType);
    assertThat(file.header("X-Content-Type-Options")).hasValue("nosniff");
    assertThat(file.header("Content-Security-Policy").orElseThrow())
        .contains("default-src 'self'", "frame-ancestors 'none'")
        .doesNotContain("unsafe");
  }

  @Test
  void aBrowserKeepsAFileOnlyWhileItsBytesAreTheSame() {
    TestResponse file = http.get("/console/main.js");
    String tag = file.header("ETag").orElseThrow();

    assertThat(file.header("Cache-Control")).hasValue("no-cache");
    http.send(http.request("/console/main.js").header("If-None-Match", tag)).expect(304);
    http.send(http.request("/console/icon.svg").header("If-None-Match", tag)).expect(200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/", "/console"})
  void aBrowserIsLedToTheConsoleByARelativeAddress(String path) {
    TestResponse reply = http.send(http.request(path).header("Accept", "text/html,*/*;q=0.8"));

    assertThat(reply.expect(302).header("Location")).hasValue("console/");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"*/*", "application/json", "text/html, image/gif, image/jpeg, */*; q=0.2"})
  void aProgramIsNotLedThere(String accept) {
    assertThat(http.send(http.request("/").header("Accept", accept)).header("Location")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"missing.js", "styles/", "../application.yml", "%2e%2e/console/main.js"})
  void nothingElseIsServed(String path) {
    http.get("/console/" + path).refused(404, "route-not-found");
  }
}
