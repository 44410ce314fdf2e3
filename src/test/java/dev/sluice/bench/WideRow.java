package dev.sluice.bench;

import java.util.List;

/** The load of {@link ProduceRow} over 1,000 partitions, so that most batches hold one record. */
final class WideRow implements Row {
  private static final String NARROW = "wide-off";

  @Override
  public String name() {
    return "wide";
  }

  @Override
  public void measure(Rig rig) {
    SluiceServer server = rig.sluice();
    ProduceLoad.compare(
        rig,
        ProduceLoad.batched(server, NARROW, NARROW, ProduceRow.PARTITIONS),
        ProduceLoad.batched(server, name(), name(), rig.options().size(1000, 50)));
  }

  @Override
  public List<Target> targets(Results results) {
    return List.of(
        Target.atLeast(
                "Produce to 1,000 partitions",
                results.bar(name(), "1,000 partitions"),
                results.bar(NARROW, "4 partitions"),
                0.5)
            .aimingFor(0.8));
  }
}
