package dev.sluice.kafka.client;

import java.lang.reflect.InvocationTargetException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.ApiVersions;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.clients.KafkaClient;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.internals.ProducerInterceptors;
import org.apache.kafka.clients.producer.internals.ProducerMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.internals.ClusterResourceListeners;
import org.apache.kafka.common.requests.MetadataRequest;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;

/**
 * Makes Kafka producers that never create a topic.
 *
 * <p>Kafka's producer asks the broker to create every topic that it looks up, which brings a
 * deleted one back. Unlike the consumer it has no setting against that. So it is given its own
 * metadata cache, through the one constructor that takes one, which is not public.
 */
final class NoAutoCreateProducerFactory {
  private NoAutoCreateProducerFactory() {}

  /** As {@code new KafkaProducer<>(settings)}, for keys and values that are bytes. */
  @SuppressWarnings("unchecked") // The serializers are those of byte[].
  static KafkaProducer<byte[], byte[]> create(Map<String, Object> settings) {
    var all = new HashMap<>(settings);
    all.put(ProducerConfig.KEY_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
    all.put(ProducerConfig.VALUE_SERIALIZER_CLASS_CONFIG, ByteArraySerializer.class);
    var config = new ProducerConfig(all);
    var metadata = new NoAutoCreateMetadata(config);
    ClientUtils.maybeBootstrapMetadataSynchronously(
        config, config.getList(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG), metadata);
    try {
      var constructor =
          KafkaProducer.class.getDeclaredConstructor(
              ProducerConfig.class,
              Serializer.class,
              Serializer.class,
              ProducerMetadata.class,
              KafkaClient.class,
              ProducerInterceptors.class,
              ApiVersions.class,
              Time.class);
      constructor.setAccessible(true);
      return constructor.newInstance(
          config, null, null, metadata, null, null, new ApiVersions(), Time.SYSTEM);
    } catch (InvocationTargetException e) {
      throw new KafkaException(e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This release of kafka-clients makes its producer differently", e);
    }
  }

  /** Kafka's cache, whose requests do not allow the broker to create topics. */
  private static final class NoAutoCreateMetadata extends ProducerMetadata {
    NoAutoCreateMetadata(ProducerConfig config) {
      super(
          config.getLong(ProducerConfig.RETRY_BACKOFF_MS_CONFIG),
          config.getLong(ProducerConfig.RETRY_BACKOFF_MAX_MS_CONFIG),
          config.getLong(ProducerConfig.METADATA_MAX_AGE_CONFIG),
          config.getLong(ProducerConfig.METADATA_MAX_IDLE_CONFIG),
          new LogContext(
              "[Producer clientId=%s] "
                  .formatted(config.getString(ProducerConfig.CLIENT_ID_CONFIG))),
          new ClusterResourceListeners());
    }

    @Override
    public synchronized MetadataRequest.Builder newMetadataRequestBuilder() {
      return new MetadataRequest.Builder(super.newMetadataRequestBuilder().topics(), false);
    }

    @Override
    public synchronized MetadataRequest.Builder newMetadataRequestBuilderForNewTopics() {
      return new MetadataRequest.Builder(
          super.newMetadataRequestBuilderForNewTopics().topics(), false);
    }
  }
}
