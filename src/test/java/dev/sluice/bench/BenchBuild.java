package dev.sluice.bench;

import java.nio.file.Path;
import java.util.List;

/** A jar of Sluice, with the JDK that runs it and the JVM options that the command line gave. */
record BenchBuild(String label, Path jar, Path jdk, List<String> jvm) {
  Path java() {
    return jdk.resolve("bin").resolve("java");
  }
}
