package dev.sluice.http.v2;

import dev.sluice.engine.SluiceException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/**
 * The answers to polls that are being written, at most one for each instance. A client that gives
 * up on one can call again before the write fails, and that call must not acknowledge it.
 */
@Component
@WhenServed
final class UnsentAnswers {
  private final Map<String, String> cursorsById = new ConcurrentHashMap<>();

  /** Either {@link #end} or {@link #takeBack} must follow. */
  void begin(Instance instance, String cursor) {
    cursorsById.put(instance.id(), cursor);
  }

  /** Must come before the last byte leaves, or a client that has it all could get it again. */
  void end(Instance instance, String cursor) {
    cursorsById.remove(instance.id(), cursor);
  }

  /** Must come before whatever acknowledges the instance's last poll. */
  void takeBackAny(Instance instance) {
    String cursor = cursorsById.get(instance.id());
    if (cursor != null) {
      takeBack(instance, cursor);
    }
  }

  void takeBack(Instance instance, String cursor) {
    try {
      instance.consumers().takeBack(instance.id(), cursor);
    } catch (SluiceException gone) {
      // The instance has ended or moved, and whoever goes on starts from its commits.
    } finally {
      end(instance, cursor);
    }
  }
}
