package dev.sluice.kafka.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.engine.NewRecords;
import dev.sluice.engine.Producers.Write;
import dev.sluice.record.VarintReader;
import java.util.Arrays;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Turns the encoded records of a write into those that Kafka's producer takes. */
final class ProducerRecordDecoder {
  private final String topic;
  private final NewRecords records;
  private final Long arrival;
  private final VarintReader body = new VarintReader();

  ProducerRecordDecoder(Write write, long now) {
    this.topic = write.topic().name();
    this.records = write.records();
    this.arrival = now;
  }

  ProducerRecord<byte[], byte[]> get(int index) {
    int start = records.bodyStart(index);
    body.on(records.bodies(), start, start + records.bodyLength(index));
    long given = records.timestamp(index);
    Long timestamp = given == NewRecords.NO_TIMESTAMP ? arrival : Long.valueOf(given);
    byte[] key = field();
    byte[] value = field();
    var record = new ProducerRecord<>(topic, records.partition(index), timestamp, key, value);
    for (int headers = body.readCount(); headers > 0; headers--) {
      record.headers().add(new String(requireNonNull(field()), UTF_8), field());
    }
    return record;
  }

  private byte @Nullable [] field() {
    int length = body.skipBytes();
    return length < 0
        ? null
        : Arrays.copyOfRange(body.bytes(), body.position() - length, body.position());
  }
}
