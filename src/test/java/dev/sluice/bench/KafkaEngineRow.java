package dev.sluice.bench;

import java.time.Duration;
import java.util.List;

/**
 * The Kafka engine against Kafka's own tools on the same broker, with the loads of {@link
 * SequencesRow} and {@link ConsumeRow}. The gateway writes with {@code acks=all}, its default and
 * what a sequence needs; the tool writes with {@code acks=1}. A "server CPU" figure counts the one
 * process that the client talks to.
 */
final class KafkaEngineRow implements Row {
  private static final String TOOL_PRODUCE = "broker produce, acks=1";
  private static final String TOOL_CONSUME = "broker consume";
  private static final String PRODUCE = "gateway produce, acks=all";
  private static final String SEQUENCES = "gateway sequences, acks=all";
  private static final String CONSUME = "gateway consume";
  private static final String FORWARDED = "gateway consume, forwarded";
  private static final double SHARE_OF_KAFKA = 0.4;

  @Override
  public String name() {
    return "kafka";
  }

  /** The embedded engine has no part in this row. */
  @Override
  public void measure(Rig rig) {}

  @Override
  public void measureKafka(Rig rig) {
    rig.stopSluices();
    var pair = new GatewayPair(rig);
    SluiceServer owner = pair.start(0);
    rig.inTurn(
        ProduceLoad.batched(owner, PRODUCE, "produce", ProduceRow.PARTITIONS)::measure,
        () -> new ProduceRow().tool(rig, TOOL_PRODUCE));

    long records = ConsumeRow.fill(rig, owner);
    rig.inTurn(
        run -> ConsumeRow.measure(rig, owner, run, CONSUME, records),
        () -> ConsumeRow.tool(rig, TOOL_CONSUME));

    SequencesRow.withLoad(owner, SEQUENCES, load -> rig.warmAndRepeat(load::measure));

    // The group stays with the gateway that was first asked for it, so this one passes polls on.
    SluiceServer other = pair.start(1);
    rig.warmAndRepeat(
        run -> {
          Duration before = owner.jvm().cpu();
          long read = ConsumeRow.measure(rig, other, run, FORWARDED, records);
          Duration cpu = owner.jvm().cpu().minus(before);
          run.record(FORWARDED + ", owner CPU", "ns/record", (double) cpu.toNanos() / read);
        });
    owner.deleteTopic(ConsumeRow.TOPIC);
  }

  @Override
  public List<Target> targets(Results results) {
    return List.of(
        Target.atLeast(
            "Kafka engine: produce",
            results.bar(PRODUCE, "Sluice"),
            results.bar(TOOL_PRODUCE, "Kafka"),
            SHARE_OF_KAFKA),
        Target.atLeast(
            "Kafka engine: one consumer",
            results.bar(CONSUME, "Sluice"),
            results.bar(TOOL_CONSUME, "Kafka"),
            SHARE_OF_KAFKA));
  }
}
