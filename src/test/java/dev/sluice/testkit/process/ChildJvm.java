package dev.sluice.testkit.process;

import java.nio.file.Path;
import java.util.List;

/** How tests start another JVM. */
public final class ChildJvm {
  /** The launcher of the JDK that runs the tests. */
  public static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  /** For a JVM that ends before the optimising compiler would pay for itself. */
  public static final List<String> QUICK_START =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:MetaspaceSize=128m");

  private ChildJvm() {}
}
