package dev.sluice.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.history.TransferWorkload.ServerFault;
import dev.sluice.testkit.process.LocalCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** The workload on three brokers and two gateways. {@code .ci/kafka-faults} runs this. */
public final class KafkaFaults {
  private static final Duration LONGEST_TAKEOVER = Duration.ofSeconds(5);

  private KafkaFaults() {}

  /** Takes the transfers, the rounds and the seed. A run that fails leaves its data and logs. */
  public static void main(String[] arguments) throws Exception {
    int transfers = Integer.parseInt(arguments[0]);
    int rounds = Integer.parseInt(arguments[1]);
    long seed = Long.parseLong(arguments[2]);
    Path folder = Files.createTempDirectory(Path.of("target"), "kafka-faults-");
    System.out.println("Running in " + folder + " with seed " + seed);
    try (var cluster = new LocalCluster(folder)) {
      // A paused gateway would outlive Ctrl-C.
      Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));
      run(cluster.start(), transfers, rounds, seed);
    }
    FileSystemUtils.deleteRecursively(folder);
  }

  private static void run(LocalCluster cluster, int transfers, int rounds, long seed)
      throws Exception {
    var owners = new OwnerFaults(cluster, System.out::println);
    var kill = new ServerFault("owning gateway killed with -9", owners::kill);
    var faults =
        List.of(
            new ServerFault("leader killed with -9", new LeaderFault(cluster, System.out::println)),
            kill,
            kill,
            new ServerFault("gateway paused past takeover", owners::pause));
    WorkloadReport report =
        new TransferWorkload(
                cluster.urls(),
                TransactionVisibility.PARTITION_BY_PARTITION,
                faults,
                transfers,
                rounds,
                seed)
            .run();
    report.verify();
    System.out.println(report);
    assertThat(owners.takeovers())
        .as("the times until a consumer was served again")
        .allSatisfy(took -> assertThat(took).isLessThan(LONGEST_TAKEOVER));
  }
}
