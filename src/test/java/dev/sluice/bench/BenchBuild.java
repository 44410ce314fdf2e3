package dev.sluice.bench;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A jar of Sluice, with the JDK that runs it and the JVM options that the command line gave. */
record BenchBuild(String label, Path jar, Path jdk, List<String> jvm) {
  Path java() {
    return jdk.resolve("bin").resolve("java");
  }

  BenchBuild with(String jvmOption) {
    return new BenchBuild(
        label, jar, jdk, Stream.concat(jvm.stream(), Stream.of(jvmOption)).toList());
  }
}
