package dev.sluice.history;

import dev.sluice.history.TransferWorkload.ServerFault;
import dev.sluice.testkit.process.ServerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** The workload on the jar with its embedded engine. {@code .ci/exactly-once} runs this. */
public final class ExactlyOnce {
  private ExactlyOnce() {}

  /** Runs the full form with the seed given. A run that fails leaves its data and server logs. */
  public static void main(String[] arguments) throws Exception {
    long seed = Long.parseLong(arguments[0]);
    Path folder = Files.createTempDirectory(Path.of("target"), "exactly-once-");
    System.out.println("Running in " + folder + " with seed " + seed);
    WorkloadReport report = run(folder, 100_000, 3, seed);
    report.verify();
    System.out.println(report);
    FileSystemUtils.deleteRecursively(folder);
  }

  static WorkloadReport run(Path folder, int transfers, int rounds, long seed) throws Exception {
    try (var server = new ServerProcess(folder).start()) {
      var faults = List.of(new ServerFault("server killed with -9", server::killAndRestart));
      return new TransferWorkload(
              List.of(server.url()),
              TransactionVisibility.TOGETHER,
              faults,
              transfers,
              rounds,
              seed)
          .run();
    }
  }
}
