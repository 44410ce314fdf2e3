package dev.sluice.api.http.v1.admin;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.engine.Engine;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "Cluster")
final class ClusterController {
  private final Engine engine;

  ClusterController(Engine engine) {
    this.engine = engine;
  }

  /**
   * What this server runs on.
   *
   * @param engine {@code embedded} or {@code kafka}.
   */
  record Cluster(String engine, String clusterId, List<Broker> brokers) {}

  /** A node that holds partitions. */
  record Broker(int id, String host, int port) {}

  /**
   * Describe the cluster. The embedded engine is broker 0, at the address that this request came
   * to.
   */
  @GetMapping(path = "/v1/cluster", produces = APPLICATION_JSON_VALUE)
  @Needs({})
  CompletableFuture<Cluster> getCluster(HttpServletRequest request) {
    var self = new Broker(0, request.getServerName(), request.getServerPort());
    return engine
        .cluster()
        .thenApply(
            cluster ->
                new Cluster(
                    cluster.engine(),
                    cluster.clusterId(),
                    cluster.brokers().stream().map(broker -> withAddress(broker, self)).toList()));
  }

  private static Broker withAddress(Engine.BrokerInfo broker, Broker self) {
    return new Broker(
        broker.id(),
        Objects.requireNonNullElse(broker.host(), self.host()),
        Objects.requireNonNullElse(broker.port(), self.port()));
  }
}
