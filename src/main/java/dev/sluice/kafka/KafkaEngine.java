package dev.sluice.kafka;

import dev.sluice.engine.Backups;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Engine;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Topics;
import dev.sluice.kafka.client.Clients;
import dev.sluice.kafka.client.Failures;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.Map;

/** The engine that keeps everything in a Kafka cluster. */
public final class KafkaEngine implements Engine {
  private final Clients clients;

  private KafkaEngine(KafkaOptions options) {
    this.clients = new Clients(options);
  }

  /** Starts whether or not the cluster can be reached. */
  public static KafkaEngine open(KafkaOptions options) {
    return new KafkaEngine(options);
  }

  @Override
  public Topics topics() {
    return missing(Topics.class);
  }

  @Override
  public Producers producers() {
    return missing(Producers.class);
  }

  @Override
  public Reads reads() {
    return missing(Reads.class);
  }

  @Override
  public Consumers consumers() {
    return missing(Consumers.class);
  }

  @Override
  public Groups groups() {
    return missing(Groups.class);
  }

  @Override
  public Backups backups(Path directory) {
    return missing(Backups.class);
  }

  @Override
  public Cluster cluster() {
    var cluster = clients.admin().describeCluster();
    return new Cluster(
        "kafka",
        Failures.await(cluster.clusterId()),
        Failures.await(cluster.nodes()).stream()
            .map(node -> new Broker(node.id(), node.host(), node.port()))
            .toList());
  }

  @Override
  public Health health() {
    return new Health(false, Map.of("kafka", "The Kafka engine is incomplete."));
  }

  @Override
  public void close() {
    clients.close();
  }

  /** Stands for a part that this engine lacks, and refuses every call. */
  private static <T> T missing(Class<T> part) {
    return part.cast(
        Proxy.newProxyInstance(
            part.getClassLoader(),
            new Class<?>[] {part},
            (proxy, method, arguments) -> {
              if (method.getDeclaringClass() == Object.class) {
                return method.invoke(part, arguments);
              }
              throw ErrorCode.ENGINE_UNAVAILABLE.because(
                  "The Kafka engine has no " + part.getSimpleName() + ".");
            }));
  }
}
