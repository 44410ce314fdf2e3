package dev.sluice.kafka.client;

import java.util.Map;

/**
 * The timeouts that must be at least as long as one request, or Kafka refuses to create a client.
 * Their defaults grow with the operator's {@code request.timeout.ms} and {@code linger.ms}.
 *
 * @param deliveryMs a producer's {@code delivery.timeout.ms}
 * @param callMs the {@code default.api.timeout.ms} of the other clients
 */
record ClientTimeouts(int deliveryMs, int callMs) {
  static final int REQUEST_MS = 5_000;
  static final int LINGER_MS = 1;

  /** Longer than Kafka takes to replace a dead leader. */
  private static final int DELIVERY_MS = 15_000;

  /**
   * Takes properties that are each valid by themselves.
   *
   * @throws IllegalArgumentException if they contradict each other
   */
  static ClientTimeouts of(Map<String, String> properties) {
    long request = millis(properties, "request.timeout.ms", REQUEST_MS);
    long send = request + millis(properties, "linger.ms", LINGER_MS);
    return new ClientTimeouts(
        atLeast(
            properties,
            "delivery.timeout.ms",
            DELIVERY_MS,
            send,
            "request.timeout.ms and linger.ms together"),
        atLeast(
            properties,
            "default.api.timeout.ms",
            KafkaClients.CALL_TIMEOUT.toMillis(),
            request,
            "request.timeout.ms"));
  }

  private static int atLeast(
      Map<String, String> properties, String name, long usual, long least, String why) {
    long value = millis(properties, name, Math.max(usual, least));
    if (value < least) {
      throw new IllegalArgumentException(
          "%s%s must be at least %s, which is %s."
              .formatted(ClientProperties.PREFIX, name, least, why));
    }
    return (int) value;
  }

  /** A value that a config provider will supply is not known yet, and counts as absent. */
  private static long millis(Map<String, String> properties, String name, long absent) {
    String text = properties.get(name);
    long value = text == null || text.contains("${") ? absent : Long.parseLong(text.trim());
    return Math.min(value, Integer.MAX_VALUE);
  }
}
