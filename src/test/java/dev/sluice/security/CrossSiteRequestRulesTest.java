package dev.sluice.security;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CrossSiteRequestRulesTest {
  private final CrossSiteRequestRules rules =
      new CrossSiteRequestRules(
          new SecurityOptions(List.of(), null, List.of("https://App.example:443"), true));

  @ParameterizedTest
  @ValueSource(
      strings = {
        "localhost",
        "LOCALHOST.",
        "a.localhost",
        "127.0.0.1",
        "127.1.2.3",
        "[::1]",
        "[0:0:0:0:0:0:0:1]"
      })
  void aLoopbackNamePasses(String host) {
    assertThatNoException().isThrownBy(() -> rules.checkHost(host));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "app.example",
        "localhost.example",
        "127.0.0.1.example",
        "notlocalhost",
        "0.0.0.0",
        "[::11]",
        ""
      })
  void anyOtherNamePassesOnlyOffLoopback(String host) {
    var open = new CrossSiteRequestRules(new SecurityOptions(List.of(), null, List.of(), false));

    assertThatThrownBy(() -> rules.checkHost(host)).hasMessageContaining("not a loopback name");
    assertThatNoException().isThrownBy(() -> open.checkHost(host));
  }

  @ParameterizedTest
  @CsvSource({
    "http://localhost:8080, localhost:8080",
    "http://localhost, LocalHost:80",
    "https://sluice.example, sluice.example",
    "https://app.example, localhost:8080"
  })
  void theServersOwnOriginAndAListedOnePass(String origin, String host) {
    assertThatNoException().isThrownBy(() -> rules.checkOrigin(origin, host));
  }

  @ParameterizedTest
  @CsvSource({
    "null, localhost:8080",
    "'', localhost:8080",
    "http://localhost:3000, localhost:8080",
    "http://localhost, localhost:8080",
    "http://app.example, localhost:8080",
    "https://app.example:8443, localhost:8080",
    "https://app.example.example, localhost:8080",
    "http://null,"
  })
  void anyOtherOriginIsRefused(String origin, String host) {
    assertThatThrownBy(() -> rules.checkOrigin(origin, host))
        .hasMessageContaining("sluice.security.allowed-origins");
  }
}
