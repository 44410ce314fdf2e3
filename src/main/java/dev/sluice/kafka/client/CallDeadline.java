package dev.sluice.kafka.client;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;

/** A timeout that several waits in a row share. */
public record CallDeadline(long nanos) {
  public static CallDeadline after(Duration time) {
    return new CallDeadline(System.nanoTime() + time.toNanos());
  }

  public boolean hasPassed() {
    return System.nanoTime() - nanos >= 0;
  }

  public Duration left() {
    return Duration.ofNanos(nanos - System.nanoTime());
  }

  /** At least 1, since some calls take 0 to mean for ever. */
  public int millisLeft() {
    return (int) Math.max(1, left().toMillis());
  }

  /** The results of the calls that succeed before the deadline. */
  public <K, V> Map<K, V> collect(Map<K, CompletableFuture<V>> calls) {
    var all = CompletableFuture.allOf(calls.values().toArray(CompletableFuture[]::new));
    KafkaFailures.isDoneWithin(all, left());
    var results = new HashMap<K, V>();
    calls.forEach(
        (key, call) -> {
          if (call.isDone() && !call.isCompletedExceptionally()) {
            results.put(key, call.join());
          }
        });
    return results;
  }

  /** Returns whether the lock was acquired before the deadline. */
  public boolean tryLock(Lock lock) {
    try {
      return lock.tryLock(millisLeft(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      throw KafkaFailures.interrupted();
    }
  }

  /** Waits on a monitor that the caller holds, until it is notified or the deadline passes. */
  void waitOn(Object monitor) {
    try {
      TimeUnit.MILLISECONDS.timedWait(monitor, millisLeft());
    } catch (InterruptedException e) {
      throw KafkaFailures.interrupted();
    }
  }
}
