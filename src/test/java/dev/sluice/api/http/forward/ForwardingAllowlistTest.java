package dev.sluice.api.http.forward;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ForwardingAllowlistTest {
  private static final String SELF = "http://127.0.0.9:8080";

  private final ForwardingAllowlist peers =
      new ForwardingAllowlist(
          () -> SELF, List.of("HTTPS://Gate.test/", "localhost", "http://localhost:9090"), "");

  @ParameterizedTest
  @CsvSource({
    "https://gate.test:443, https://gate.test:443",
    "https://GATE.test, https://gate.test:443",
    "http://127.0.0.1:8080/, http://127.0.0.1:8080",
    "http://127.0.0.1:9090, http://localhost:9090",
    "http://pod-1.localhost:8080, http://pod-1.localhost:8080"
  })
  void aListedUrlAndWhatAListedNameStandsForArePeers(String advertised, String target) {
    assertThat(peers.find(advertised)).hasToString(target);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "not a url",
        "http://gate.test:443",
        "https://gate.test:8443",
        "https://gate.test/path",
        "https://gate.test?query",
        "https://user@gate.test",
        "http://127.0.0.2:8080",
        "http://127.0.0.1:8081",
        "http://127.0.0.2:9090",
        "https://127.0.0.1:8080",
        "http://notlocalhost:8080"
      })
  void nothingElseIsAPeer(String advertised) {
    assertThat(peers.find(advertised)).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"http://replica", "HTTP://Replica:80/"})
  void theEngineGetsOneSpellingOfTheAdvertisedUrl(String url) {
    assertThat(new ForwardingAllowlist(() -> url, List.of(), "").advertisedUrl())
        .isEqualTo("http://replica:80");
  }

  @ParameterizedTest
  @ValueSource(strings = {"gate.test:8080", "ftp://gate.test", "http://a:secret@gate.test", ""})
  void aPeerThatIsNeitherAUrlNorANameIsRefusedWithoutBeingQuoted(String peer) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ForwardingAllowlist.check(SELF, List.of(peer)))
        .withMessageContaining("sluice.replicas.peers")
        .withMessageNotContaining("secret");
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1:8080", "http://127.0.0.1:80800", "http://gate.test/v1"})
  void anAdvertisedUrlMustBeASchemeAHostAndAPort(String advertised) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ForwardingAllowlist.check(advertised, List.of(SELF)))
        .withMessageContaining("sluice.replicas.advertised-url");
  }
}
