package dev.sluice.testkit.process;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import org.springframework.util.FileSystemUtils;

/** Three brokers and two gateways, as child processes on loopback. */
public final class LocalCluster implements AutoCloseable {
  private final List<BrokerProcess> brokers;
  private final List<ServerProcess> gateways;

  /** Prepares a cluster on free ports. Nothing runs until it is started. */
  public LocalCluster(Path folder) {
    this(folder, BrokerProcess.freePorts(2));
  }

  private LocalCluster(Path folder, int... ports) {
    brokers = BrokerProcess.cluster(folder, 3);
    String peers =
        Arrays.stream(ports).mapToObj(LocalCluster::url).collect(Collectors.joining(","));
    gateways =
        Arrays.stream(ports)
            .mapToObj(
                port ->
                    new ServerProcess(folder)
                        .port(port)
                        .settings(
                            "sluice.engine=kafka",
                            "sluice.kafka.bootstrap-servers="
                                + BrokerProcess.bootstrapServers(brokers),
                            "sluice.replicas.advertised-url=" + url(port),
                            "sluice.replicas.peers=" + peers))
            .toList();
  }

  /** Runs a cluster, with gateways on the port given and the next, until this process is ended. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    int port = Integer.parseInt(arguments[0]);
    Path folder = Files.createTempDirectory(Path.of("target"), "cluster-");
    var cluster = new LocalCluster(folder, port, port + 1);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  cluster.close();
                  FileSystemUtils.deleteRecursively(folder.toFile());
                }));
    System.out.println("Starting three brokers and two gateways, with data and logs in " + folder);
    cluster.start();
    for (BrokerProcess broker : cluster.brokers) {
      System.out.printf("broker %s  %-22s  pid %s%n", broker.id(), broker.address(), broker.pid());
    }
    for (ServerProcess gateway : cluster.gateways) {
      System.out.printf("gateway   %-22s  pid %s%n", gateway.url(), gateway.pid());
    }
    System.out.println("Ready. Ctrl-C stops them all and deletes the data.");
    new CountDownLatch(1).await();
  }

  /** Starts everything, and waits until the gateways listen. */
  public LocalCluster start() {
    BrokerProcess.startAll(brokers);
    var other = CompletableFuture.runAsync(gateways.get(1)::start);
    try {
      gateways.get(0).start();
    } finally {
      other.join();
    }
    return this;
  }

  /** The brokers, by id. */
  public List<BrokerProcess> brokers() {
    return brokers;
  }

  public List<ServerProcess> gateways() {
    return gateways;
  }

  public List<URI> urls() {
    return gateways.stream().map(ServerProcess::url).toList();
  }

  @Override
  public void close() {
    gateways.forEach(ServerProcess::close);
    brokers.forEach(BrokerProcess::close);
  }

  private static String url(int port) {
    return "http://127.0.0.1:" + port;
  }
}
