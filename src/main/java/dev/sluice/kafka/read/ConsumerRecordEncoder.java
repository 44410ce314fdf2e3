package dev.sluice.kafka.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.record.Varint;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Encodes the key, value and headers of one record after another, as a batch holds them. */
final class ConsumerRecordEncoder {
  private byte[] bytes = new byte[256];
  private int length;

  void encode(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
    length = 0;
    field(record.key());
    field(record.value());
    Header[] headers = record.headers().toArray();
    number(headers.length, 0);
    for (Header header : headers) {
      field(ByteBuffer.wrap(header.key().getBytes(UTF_8)));
      byte[] value = header.value();
      field(value == null ? null : ByteBuffer.wrap(value));
    }
  }

  byte[] bytes() {
    return bytes;
  }

  int length() {
    return length;
  }

  private void field(@Nullable ByteBuffer field) {
    if (field == null) {
      number(-1, 0);
      return;
    }
    int size = field.remaining();
    number(size, size);
    field.get(field.position(), bytes, length, size);
    length += size;
  }

  private void number(int value, int bytesAfter) {
    int needed = length + Varint.MAX_INT_BYTES + bytesAfter;
    if (needed > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(needed, 2 * length));
    }
    length = Varint.write(value, bytes, length);
  }
}
