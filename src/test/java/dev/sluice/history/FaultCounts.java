package dev.sluice.history;

import java.util.LinkedHashMap;
import java.util.Map;

/** How often each fault really happened, as opposed to being planned. */
final class FaultCounts {
  private final Map<String, Integer> counts = new LinkedHashMap<>();

  /** Names a fault without which the run proves too little. */
  synchronized void require(String fault) {
    counts.putIfAbsent(fault, 0);
  }

  synchronized void count(String fault) {
    counts.merge(fault, 1, Integer::sum);
  }

  synchronized Map<String, Integer> counts() {
    return new LinkedHashMap<>(counts);
  }
}
