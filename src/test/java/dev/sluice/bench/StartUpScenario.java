package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.bench.PerformanceTarget.RatioBound;
import dev.sluice.testkit.process.ServerProcess;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.springframework.util.FileSystemUtils;

/**
 * From the command until the readiness probe passes, on a new directory: with {@code java -jar} and
 * no option, and in turn with the image's files and entry point, which need no container.
 */
final class StartUpScenario implements BenchScenario {
  private static final String JAR = "start";
  private static final String IMAGE = "start as in the image";

  @Override
  public String name() {
    return JAR;
  }

  @Override
  public void measure(BenchHarness harness) {
    harness.stopServers();
    BenchBuild build = harness.options().build();
    Path imageJdk = harness.options().imageJdk;
    if (imageJdk == null) {
      harness.repeat(ofJar(harness, build, JAR));
      return;
    }
    String path = imageJdk.resolve("bin") + File.pathSeparator + System.getenv("PATH");
    Path home = harness.folder().resolve("image");
    install(build.jar(), home, path);
    String entryPoint = home.resolve("bin/sluice").toString();
    harness.repeatInTurn(
        ofJar(harness, build, JAR),
        starts(harness, IMAGE, process -> process.variable("PATH", path).program(entryPoint)));
  }

  @Override
  public List<BuildComparison> comparisons(BenchHarness harness) {
    return List.of(
        new BuildComparison(
            JAR,
            RatioBound.AT_MOST,
            /* warms= */ false,
            (build, figure) -> new BenchWorkload(ofJar(harness, build, figure))));
  }

  @Override
  public List<PerformanceTarget> targets(BenchResults results) {
    if (!results.has(IMAGE)) {
      return List.of();
    }
    PerformanceTarget.Bar image = results.bar(IMAGE, "The image");
    return List.of(
        new PerformanceTarget(
            "Start to ready", image, results.bar(JAR, "java -jar"), RatioBound.AT_MOST, null),
        PerformanceTarget.under("Start to ready in the image", image, 2000));
  }

  private static Consumer<BenchRun> ofJar(BenchHarness harness, BenchBuild build, String figure) {
    return starts(
        harness,
        figure,
        process ->
            process
                .jar(build.jar())
                .java(build.java())
                .jvmOptions(build.jvm().toArray(String[]::new)));
  }

  private static Consumer<BenchRun> starts(
      BenchHarness harness, String figure, UnaryOperator<ServerProcess> setUp) {
    return run -> {
      File folder = harness.folder().resolve("start").toFile();
      assertThat(folder.mkdir()).as("%s is made anew", folder).isTrue();
      long start = System.nanoTime();
      try (ServerProcess process = setUp.apply(new ServerProcess(folder.toPath())).start();
          var connection = new BenchConnection(process.url().getPort())) {
        connection.call(BenchRequest.of("GET", "/actuator/health/readiness", ""));
        run.record(figure, "ms", (System.nanoTime() - start) / 1e6);
      }
      FileSystemUtils.deleteRecursively(folder);
    };
  }

  /** Runs the script with which the Dockerfile lays the image out. */
  private static void install(Path jar, Path home, String path) {
    var script =
        new ProcessBuilder("sh", "docker/install", jar.toString(), home.toString())
            .redirectErrorStream(true);
    script.environment().put("PATH", path);
    try {
      Process process = script.start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.onExit().join().exitValue()).as(output).isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
