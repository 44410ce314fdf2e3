package dev.sluice.coordinator;

import dev.sluice.engine.Limits;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts the groups and consumers of all coordinators in a server, which share its limits. */
public final class Census {
  final Limits limits;
  final AtomicInteger groups = new AtomicInteger();
  final AtomicInteger consumers = new AtomicInteger();

  public Census(Limits limits) {
    this.limits = limits;
  }
}
