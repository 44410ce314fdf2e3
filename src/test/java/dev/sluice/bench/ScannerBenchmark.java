package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.api.http.json.JsonScanner;
import dev.sluice.engine.Limits;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/**
 * Checking that a value is JSON, with our scanner and with Jackson's streaming parser. The values
 * are in one list, so that Jackson does not pay for a new parser each time.
 */
@State(Scope.Thread)
@OperationsPerInvocation(Payloads.BATCH)
public class ScannerBenchmark {
  private final JsonScanner scanner = new JsonScanner(Limits.DEFAULTS.jsonDepth());
  private final JsonFactory jackson = new JsonFactory();
  private final byte[] values =
      IntStream.range(0, Payloads.BATCH)
          .mapToObj(i -> Payloads.value(i, Payloads.VALUE_BYTES))
          .collect(Collectors.joining(",", "[", "]"))
          .getBytes(UTF_8);

  @Setup
  public void checkThatBothReadEverything() {
    assertThat(scanner()).isTrue();
    assertThat(jackson()).isEqualTo(values.length);
  }

  @Benchmark
  public boolean scanner() {
    return scanner.isJson(values, 0, values.length);
  }

  @Benchmark
  public long jackson() {
    try (JsonParser parser = jackson.createParser(ObjectReadContext.empty(), values)) {
      parser.nextToken();
      return parser.skipChildren().currentLocation().getByteOffset();
    }
  }
}
