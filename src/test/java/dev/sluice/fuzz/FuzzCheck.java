package dev.sluice.fuzz;

/** A check that costs a fuzzer next to nothing while it holds. */
final class FuzzCheck {
  private FuzzCheck() {}

  static void that(boolean holds, String promise) {
    if (!holds) {
      throw new AssertionError("Broken: " + promise);
    }
  }
}
