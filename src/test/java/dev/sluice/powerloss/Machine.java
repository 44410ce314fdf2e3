package dev.sluice.powerloss;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Counts the steps of a process, and at a chosen one either ends it or has the step fail. */
final class Machine {
  private final Scheduler scheduler;
  private final SyncSites sites;
  private final @Nullable Consumer<String> trace;
  private @Nullable Mishap planned;
  private int countdown;
  private long steps;
  private @Nullable Actor stoppedIn;
  private boolean troubled;
  private @Nullable Step failedStep;

  /** After {@code delay} matching steps, the next one fails or else ends the process. */
  record Mishap(BiPredicate<Actor, Step> where, int delay, boolean fails) {}

  /** What an operation throws when it fails, and what all do once the process has ended. */
  static final class Fault extends IOException {
    private static final long serialVersionUID = 1;

    Fault(String message) {
      super(message);
    }

    @Override
    public synchronized Throwable fillInStackTrace() {
      return this;
    }
  }

  Machine(Scheduler scheduler, SyncSites sites, @Nullable Consumer<String> trace) {
    this.scheduler = scheduler;
    this.sites = sites;
    this.trace = trace;
  }

  void startProcess() {
    planned = null;
    stoppedIn = null;
    troubled = false;
    failedStep = null;
  }

  void plan(@Nullable Mishap mishap) {
    planned = mishap;
    countdown = mishap == null ? 0 : mishap.delay();
  }

  /** Returns if the step is to happen. */
  void step(Step step, Path path) throws Fault {
    if (step.yields() && isAlive()) {
      scheduler.interrupt();
    }
    if (!isAlive()) {
      throw new Fault("The process has ended");
    }
    steps++;
    if (trace != null) {
      trace.accept("  " + scheduler.current() + " " + step + " " + path);
    }
    Mishap mishap = planned;
    if (mishap != null && mishap.where().test(scheduler.current(), step) && countdown-- == 0) {
      planned = null;
      if (mishap.fails()) {
        throw fail(step, "Input/output error");
      }
      stoppedIn = scheduler.current();
      throw new Fault("The process has ended");
    }
  }

  /** Whether the caller's sync is the one that this run does without. */
  boolean skips(Step sync) {
    return sites.skipsCaller(sync);
  }

  Fault fail(Step step, String reason) {
    note("fails: " + reason);
    troubled = true;
    if (failedStep == null && scheduler.current() != Actor.CLIENT) { // Readers write only indexes.
      failedStep = step;
    }
    return new Fault(reason);
  }

  void note(String event) {
    if (trace != null) {
      trace.accept(event);
    }
  }

  /** Once it is not, nothing that storage says reaches a client. */
  boolean isAlive() {
    return stoppedIn == null;
  }

  @Nullable Actor stoppedIn() {
    return stoppedIn;
  }

  /** Whether any operation of this process has failed. */
  boolean isTroubled() {
    return troubled;
  }

  /** The failure that must have taken the writer out of service. */
  @Nullable Step failedStep() {
    return failedStep;
  }

  long steps() {
    return steps;
  }
}
