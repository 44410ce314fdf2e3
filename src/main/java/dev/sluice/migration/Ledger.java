package dev.sluice.migration;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.kafka.client.Clients;
import dev.sluice.kafka.client.InternalTopic;
import dev.sluice.kafka.client.InternalTopics;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Which of the cluster's topics a migration made, and how far each has come. It is a compacted
 * topic of UTF-8 text.
 *
 * <pre>
 * key    the topic's name
 * value  format (1) | stage | the source's version | Kafka's topic id or "-", with spaces between
 * </pre>
 */
final class Ledger {
  private static final String FORMAT = "1";
  private static final Pattern VALUE =
      Pattern.compile(FORMAT + " (CLAIMED|CREATED|COPIED|VERIFIED|DONE) (\\S+) (\\S+)");

  private final String name;
  private final Output output;
  private final Map<String, Entry> entries = new HashMap<>();

  /** Each is written once it is true, so a crash repeats at most the step after it. */
  enum Stage {
    /** The name was free, and the topic may have been created since. */
    CLAIMED,
    CREATED,
    COPIED,
    /** The records were compared, and the groups have their offsets. */
    VERIFIED,
    /** The topic has its own settings, and belongs to its users. */
    DONE
  }

  record Entry(Stage stage, String source, String topicId) {
    Entry at(Stage next) {
      return new Entry(next, source, topicId);
    }
  }

  Ledger(Clients clients, Cluster cluster, Input input, Output output) {
    var internal = new InternalTopics(clients);
    this.name = internal.name(InternalTopic.MIGRATION);
    this.output = output;
    internal.ensure(InternalTopic.MIGRATION);
    Input.Reading rows = input.read(new TopicPartition(name, 0), cluster.ends(name, 1)[0]);
    for (var row = rows.next(); row != null; row = rows.next()) {
      entries.put(new String(row.key(), UTF_8), decode(row.value()));
    }
  }

  String topic() {
    return name;
  }

  @Nullable Entry get(String topic) {
    return entries.get(topic);
  }

  /** Commits an entry, after every transaction before it has become readable. */
  Entry put(String topic, Entry entry) {
    String value = String.join(" ", FORMAT, entry.stage().name(), entry.source(), entry.topicId());
    output.commit();
    output.send(new ProducerRecord<>(name, 0, topic.getBytes(UTF_8), value.getBytes(UTF_8)), 0);
    output.commit();
    entries.put(topic, entry);
    return entry;
  }

  private Entry decode(byte @Nullable [] value) {
    Matcher parts = VALUE.matcher(value == null ? "" : new String(value, UTF_8));
    if (!parts.matches()) {
      throw new MigrationException(
          "Topic %s has a record that this release cannot read. Use the release that began the migration."
              .formatted(name));
    }
    return new Entry(Stage.valueOf(parts.group(1)), parts.group(2), parts.group(3));
  }
}
