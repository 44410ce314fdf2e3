package dev.sluice.kafka.client;

import dev.sluice.engine.Refusals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;

/**
 * Creates every Kafka client. The operator's properties override the defaults here, and the
 * caller's {@code fixed} settings override both. The caller closes its producers and consumers. A
 * client that cannot be created, as when no broker's name resolves, is a 503.
 */
public final class KafkaClients implements AutoCloseable {
  /** The timeout of one call to the cluster, retries included. */
  public static final Duration CALL_TIMEOUT = Duration.ofSeconds(10);

  /** Room in a produce request for the protocol's framing around the largest record. */
  private static final int FRAMING_BYTES = 64 * 1024;

  private static final Map<String, Object> COMMON_DEFAULTS =
      Map.of(
          "request.timeout.ms", KafkaClientProperties.REQUEST_MS,
          "socket.connection.setup.timeout.ms", 3_000,
          "retry.backoff.ms", 10,
          "retry.backoff.max.ms", 250,
          "reconnect.backoff.max.ms", 500,
          "enable.metrics.push", false,
          "metric.reporters", "");

  private final KafkaOptions options;
  private final AtomicLong serial = new AtomicLong();
  private final Map<String, Admin> admins = new ConcurrentHashMap<>();
  private final InternalTopics internalTopics = new InternalTopics(this);
  private volatile boolean closed;

  public KafkaClients(KafkaOptions options) {
    this.options = options;
  }

  public KafkaOptions options() {
    return options;
  }

  public InternalTopics internalTopics() {
    return internalTopics;
  }

  /**
   * The admin client for changes and other slow calls. It is shared, so the caller does not close
   * it.
   */
  public Admin admin() {
    return admin("admin");
  }

  /**
   * The shared admin client of a role. A client has only one request in flight to each broker, so
   * calls that must be quick use a role of their own.
   */
  public Admin admin(String role) {
    if (closed) {
      throw Refusals.shuttingDown();
    }
    return admins.computeIfAbsent(role, this::newAdmin);
  }

  /** The high watermark or, with {@code READ_COMMITTED}, the last stable offset. Never blocks. */
  public Future<Long> endOffset(TopicPartition partition, IsolationLevel isolation) {
    return admin("state")
        .listOffsets(Map.of(partition, OffsetSpec.latest()), new ListOffsetsOptions(isolation))
        .partitionResult(partition)
        .thenApply(end -> end.offset());
  }

  /**
   * Sets some of a topic's settings, and returns others to the cluster's defaults. Never blocks.
   */
  public Future<Void> alterSettings(
      String topic, Map<String, String> set, Collection<String> unset) {
    var edits = new ArrayList<AlterConfigOp>();
    set.forEach(
        (key, value) -> edits.add(new AlterConfigOp(new ConfigEntry(key, value), OpType.SET)));
    unset.forEach(key -> edits.add(new AlterConfigOp(new ConfigEntry(key, ""), OpType.DELETE)));
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return admin().incrementalAlterConfigs(Map.of(resource, edits)).all();
  }

  /**
   * An idempotent producer with {@code acks=all}, unless {@code fixed} says otherwise. It creates
   * no topic.
   *
   * <p>It has only one request in flight to each broker, since idempotence alone does not keep
   * records in order: a partition that does not know the producer, as in a topic created again,
   * takes any batch as the first, and then refuses an earlier one.
   */
  public KafkaProducer<byte[], byte[]> producer(String role, Map<String, ?> fixed) {
    int largestRequest = options.limits().requestSize() + FRAMING_BYTES;
    Map<String, Object> defaults =
        Map.ofEntries(
            Map.entry("linger.ms", KafkaClientProperties.LINGER_MS),
            Map.entry("max.in.flight.requests.per.connection", 1),
            Map.entry("batch.size", 128 * 1024),
            Map.entry("delivery.timeout.ms", options.properties().deliveryTimeoutMs),
            Map.entry("transaction.timeout.ms", 10_000),
            Map.entry("metadata.max.idle.ms", 5_000),
            Map.entry("max.block.ms", CALL_TIMEOUT.toMillis() / 2),
            Map.entry("max.request.size", largestRequest),
            Map.entry("buffer.memory", Math.max(options.bufferBytes(), largestRequest)));
    var config = config(role, ProducerConfig.configNames(), defaults, fixed);
    return make(() -> NoAutoCreateProducerFactory.create(config));
  }

  /**
   * A consumer for manual assignment, with {@code read_committed} and no automatic offset reset.
   */
  public KafkaConsumer<byte[], byte[]> consumer(String role, Map<String, ?> fixed) {
    return consumer(role, fixed, new ByteArrayDeserializer());
  }

  /** The same, with keys and values of another type. */
  public <T> KafkaConsumer<T, T> consumer(
      String role, Map<String, ?> fixed, Deserializer<T> bytes) {
    Map<String, Object> defaults =
        Map.ofEntries(
            Map.entry("isolation.level", "read_committed"),
            Map.entry("enable.auto.commit", false),
            Map.entry("auto.offset.reset", "none"),
            Map.entry("allow.auto.create.topics", false),
            Map.entry("max.poll.records", Integer.MAX_VALUE),
            Map.entry("receive.buffer.bytes", -1),
            Map.entry("default.api.timeout.ms", options.properties().apiTimeoutMs));
    var config = config(role, ConsumerConfig.configNames(), defaults, fixed);
    return make(() -> new KafkaConsumer<>(config, bytes, bytes));
  }

  /**
   * Commits a transaction whose records may still be under way. A send that failed fails it too.
   *
   * <p>Kafka's client should hold a commit back until they are confirmed. But its sender thread
   * looks for such records before it takes the lock under which it picks the next request, so a
   * commit can overtake those that were sent in between. With transaction version 2 the broker then
   * answers {@code INVALID_TXN_STATE} or, if it has earlier records, commits only those. So this
   * first waits for the last record's acknowledgement, which shows that the sender thread has seen
   * them all.
   */
  public static void commit(Producer<?, ?> producer, Future<?> lastSent, Duration timeout) {
    if (!KafkaFailures.isDoneWithin(lastSent, timeout)) {
      throw new TimeoutException("No broker confirmed a write in " + timeout.toSeconds() + " s.");
    }
    producer.commitTransaction();
  }

  /** Closes the shared clients. Calls that they have not answered fail. */
  @Override
  public void close() {
    closed = true;
    admins.values().forEach(admin -> admin.close(Duration.ZERO));
  }

  private Admin newAdmin(String role) {
    Map<String, Object> defaults =
        Map.of("default.api.timeout.ms", options.properties().apiTimeoutMs);
    // The client retries a dead leader until a metadata refresh shows that the broker has left.
    Map<String, Object> fixed = Map.of("metadata.max.age.ms", 1_000);
    var config = config(role, AdminClientConfig.configNames(), defaults, fixed);
    return make(() -> Admin.create(config));
  }

  private Map<String, Object> config(
      String role, Set<String> names, Map<String, Object> defaults, Map<String, ?> fixed) {
    var config = new HashMap<>(COMMON_DEFAULTS);
    config.putAll(defaults);
    config.putAll(options.properties().knownTo(names));
    config.putAll(fixed);
    config.put("bootstrap.servers", options.bootstrapServers());
    Object prefix = config.getOrDefault("client.id", "sluice");
    config.put("client.id", prefix + "-" + role + "-" + serial.incrementAndGet());
    return config;
  }

  private static <T> T make(Supplier<T> client) {
    try {
      return client.get();
    } catch (KafkaException e) {
      throw KafkaFailures.ofClientCreation(e);
    }
  }
}
