package dev.sluice.bench;

import java.util.List;

/** The load of {@link ProduceRow} over 1,000 partitions, so that most batches hold one record. */
final class WideRow implements Row {
  @Override
  public String name() {
    return "wide";
  }

  @Override
  public void measure(Rig rig) {
    if (!rig.results().has(ProduceRow.FIGURE)) {
      ProduceRow.measure(rig, ProduceRow.FIGURE, ProduceRow.PARTITIONS);
    }
    ProduceRow.measure(rig, name(), rig.options().size(1000, 50));
  }

  @Override
  public List<Target> targets(Results results) {
    return List.of(
        Target.atLeast(
                "Produce to 1,000 partitions",
                results.bar(name(), "1,000 partitions"),
                results.bar(ProduceRow.FIGURE, "4 partitions"),
                0.5)
            .aimingFor(0.8));
  }
}
