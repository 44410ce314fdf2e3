package dev.sluice.kafka.client;

/** How many copies a topic gets unless it says otherwise. */
public final class Replication {
  private static final int USUAL_FACTOR = 3;

  private Replication() {}

  public static int defaultFactor(int brokers) {
    return Math.min(USUAL_FACTOR, brokers);
  }

  /** From three copies up, a write needs two: it outlives a broker, and one may be down. */
  public static int defaultMinInSync(int factor) {
    return factor >= USUAL_FACTOR ? 2 : 1;
  }
}
