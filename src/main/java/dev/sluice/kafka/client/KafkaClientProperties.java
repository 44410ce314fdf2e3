package dev.sluice.kafka.client;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** What an operator passes to Kafka's clients. It may hold secrets, so it shows only the names. */
public final class KafkaClientProperties {
  public static final KafkaClientProperties NONE = new KafkaClientProperties(Map.of());

  static final int REQUEST_MS = 5_000;
  static final int LINGER_MS = 1;

  /** Longer than Kafka takes to replace a dead leader. */
  private static final int DELIVERY_MS = 15_000;

  private static final String PREFIX = "sluice.kafka.properties.";

  /** Plug-ins define their own settings under these prefixes, so any name there is accepted. */
  private static final List<String> OPEN_PREFIXES = List.of("sasl.", "ssl.", "config.providers");

  // Kafka creates no client unless these two timeouts are as long as one request. So their defaults
  // grow with the operator's request.timeout.ms and linger.ms.
  final int deliveryTimeoutMs;
  final int apiTimeoutMs;

  private final Map<String, String> values;

  private KafkaClientProperties(Map<String, String> values) {
    this.values = values;
    long request = millis("request.timeout.ms", REQUEST_MS);
    long send = request + millis("linger.ms", LINGER_MS);
    long call = KafkaClients.CALL_TIMEOUT.toMillis();
    deliveryTimeoutMs =
        atLeast(
            "delivery.timeout.ms", DELIVERY_MS, send, "request.timeout.ms and linger.ms together");
    apiTimeoutMs = atLeast("default.api.timeout.ms", call, request, "request.timeout.ms");
  }

  /**
   * Checks names and values.
   *
   * @throws IllegalArgumentException with a sentence for the operator, which holds no secret
   */
  public static KafkaClientProperties of(Map<String, String> values) {
    new TreeMap<>(values).forEach(KafkaClientProperties::check);
    return new KafkaClientProperties(Map.copyOf(values));
  }

  /** The properties that a kind of client understands, given the names that it defines. */
  Map<String, String> knownTo(Set<String> names) {
    var known = new HashMap<>(values);
    known.keySet().removeIf(name -> !names.contains(name) && !isOpen(name));
    return known;
  }

  @Override
  public String toString() {
    return new TreeSet<>(values.keySet()).toString();
  }

  private int atLeast(String name, long usual, long least, String why) {
    long value = millis(name, Math.max(usual, least));
    if (value < least) {
      throw new IllegalArgumentException(
          "%s%s must be at least %s, which is %s.".formatted(PREFIX, name, least, why));
    }
    return (int) value;
  }

  /** A value that a config provider will supply is not known yet, and counts as absent. */
  private long millis(String name, long absent) {
    String text = values.get(name);
    long value = text == null || text.contains("${") ? absent : Long.parseLong(text.trim());
    return Math.min(value, Integer.MAX_VALUE);
  }

  private static void check(String name, String value) {
    String reason = whyFixed(name);
    if (reason != null) {
      throw new IllegalArgumentException(PREFIX + name + " cannot be set: " + reason + ".");
    }
    List<ConfigDef.ConfigKey> keys =
        Stream.of(
                ProducerConfig.configDef(),
                ConsumerConfig.configDef(),
                AdminClientConfig.configDef())
            .map(all -> all.configKeys().get(name))
            .filter(Objects::nonNull)
            .toList();
    if (keys.isEmpty() && !isOpen(name)) {
      throw new IllegalArgumentException(
          "%s%s is not a setting of Kafka's clients. Check its spelling, or remove it."
              .formatted(PREFIX, name));
    }
    if (!value.contains("${")) { // Else a config provider supplies the value.
      keys.forEach(key -> checkValue(key, value));
    }
  }

  /** Any text is a valid password, so Kafka's message never quotes one. */
  private static void checkValue(ConfigDef.ConfigKey key, String value) {
    try {
      Object parsed = ConfigDef.parseType(key.name, value, key.type);
      if (key.validator != null) {
        key.validator.ensureValid(key.name, parsed);
      }
    } catch (ConfigException e) {
      throw new IllegalArgumentException(PREFIX + key.name + " is refused. " + e.getMessage(), e);
    }
  }

  private static boolean isOpen(String name) {
    return OPEN_PREFIXES.stream().anyMatch(name::startsWith);
  }

  private static @Nullable String whyFixed(String name) {
    return switch (name) {
      case "bootstrap.servers", "bootstrap.controllers" -> "use sluice.kafka.bootstrap-servers";
      case "acks" -> "each produce chooses, with ?acks=";
      case "buffer.memory" -> "use sluice.produce.buffer-size";
      case "max.block.ms" -> "use sluice.produce.max-block";
      case "max.request.size" -> "use sluice.limits.request-size";
      case "allow.auto.create.topics" -> "use sluice.topics.auto-create";
      case "enable.idempotence", "max.in.flight.requests.per.connection" ->
          "Sluice sets it to keep records in order";
      case "transactional.id", "transaction.two.phase.commit.enable", "isolation.level" ->
          "Sluice sets it to keep exactly once";
      case "group.id",
          "group.instance.id",
          "group.protocol",
          "enable.auto.commit",
          "auto.offset.reset",
          "partition.assignment.strategy" ->
          "Sluice runs consumer groups itself, with the options of each consumer";
      case "max.poll.records", "fetch.min.bytes", "fetch.max.wait.ms" ->
          "each read chooses, with maxRecords and waitMs";
      case "key.serializer",
          "value.serializer",
          "key.deserializer",
          "value.deserializer",
          "interceptor.classes",
          "partitioner.class",
          "partitioner.ignore.keys" ->
          "records are stored as they are sent, in the partition that the API names";
      default -> null;
    };
  }
}
