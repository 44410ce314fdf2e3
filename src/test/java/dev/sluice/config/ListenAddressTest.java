package dev.sluice.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.URI;
import org.junit.jupiter.api.Test;

class ListenAddressTest {
  @Test
  void aServerOnOneAddressIsReachedThere() throws IOException {
    assertThat(new ListenAddress(InetAddress.getAllByName("::1")[0], null, true).reachableUrl(8443))
        .isEqualTo("https://[0:0:0:0:0:0:0:1]:8443");
  }

  @Test
  void aServerOnEveryAddressIsReachedAtOneOfTheMachines() throws IOException {
    String url = new ListenAddress(InetAddress.getByName("0.0.0.0"), null, false).reachableUrl(80);

    InetAddress chosen = InetAddress.getByName(URI.create(url).getHost());
    assertThat(chosen.isAnyLocalAddress()).isFalse();
    assertThat(NetworkInterface.getByInetAddress(chosen)).isNotNull();
    assertThat(new ListenAddress(null, null, false).reachableUrl(80)).isEqualTo(url);
  }
}
