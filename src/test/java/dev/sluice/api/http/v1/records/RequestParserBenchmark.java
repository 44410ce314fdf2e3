package dev.sluice.api.http.v1.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.api.http.json.JsonReader;
import dev.sluice.bench.Payloads;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.Topic;
import dev.sluice.engine.TopicConfig;
import dev.sluice.ingest.ProduceBatchBuilder;
import dev.sluice.ingest.RoundRobinCounters;
import java.util.UUID;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** From a produce's body to checked, placed and encoded records. Run by {@code .ci/bench codec}. */
@State(Scope.Thread)
public class RequestParserBenchmark {
  private final Limits limits = Limits.DEFAULTS;
  private final Topic topic = new Topic(new UUID(0, 1), "orders", 4, TopicConfig.defaults(limits));
  private final RoundRobinCounters roundRobin = new RoundRobinCounters(1);
  private final byte[] body =
      Payloads.body(0, Payloads.BATCH, Payloads.VALUE_BYTES).getBytes(UTF_8);

  @Setup
  public void checkThatEveryRecordIsRead() {
    assertThat(parse().records().count()).isEqualTo(Payloads.BATCH);
  }

  @Benchmark
  @OperationsPerInvocation(Payloads.BATCH)
  public Write parse() {
    var draft = new ProduceBatchBuilder(topic, limits, roundRobin, 0, body.length);
    new ProduceRequestParser(
            new JsonReader(body, 0, body.length, limits.jsonDepth()), draft, limits)
        .read();
    return draft.finish();
  }
}
