package dev.sluice.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;

/**
 * Two replicas on the harness's broker, which know each other's ports before either has started.
 */
final class BenchReplicaPair {
  private final BenchHarness harness;
  private final List<Integer> ports;

  BenchReplicaPair(BenchHarness harness) {
    this.harness = harness;
    try (var one = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        var other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      ports = List.of(one.getLocalPort(), other.getLocalPort());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts replica 0 or 1, and waits until it has reached the broker. */
  BenchServer start(int replica) {
    return harness.gateway(
        harness.options().build(),
        ports.get(replica),
        List.of(
            "sluice.replicas.advertised-url=" + url(replica),
            "sluice.replicas.peers=" + url(0) + "," + url(1)));
  }

  private String url(int replica) {
    return "http://127.0.0.1:" + ports.get(replica);
  }
}
