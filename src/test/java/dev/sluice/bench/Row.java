package dev.sluice.bench;

import java.util.List;

/** One workload. It records figures by name, and then says which of them to compare. */
interface Row {
  /** What selects it on the command line. */
  String name();

  void measure(Rig rig);

  /** Measures what needs a Kafka broker and has no counterpart in {@link #measure}. */
  default void measureKafka(Rig rig) {}

  List<Target> targets(Results results);
}
