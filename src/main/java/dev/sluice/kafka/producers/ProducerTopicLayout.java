package dev.sluice.kafka.producers;

import dev.sluice.coordinator.rows.RowReader;
import dev.sluice.coordinator.rows.RowWriter;
import dev.sluice.engine.ProducerSequence;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.RequestFingerprint;
import dev.sluice.kafka.client.RowFormatVersion;
import dev.sluice.record.WriteReceiptCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * The records of the producers' topic. All are in partition 0. A value is a row behind its {@link
 * RowFormatVersion}.
 *
 * <pre>
 * key            place 1 | id
 * place 0 to 4   sequence 8 | the encoded receipt
 * place 5        epoch 8 | next sequence 8 | last used 8 | owner | n 1 | n x fingerprint 16
 * place 6        nothing; its id is empty, and it is written when a name is deleted
 * </pre>
 *
 * Each epoch of a name takes a record, so none exceeds its record's offset. The offset of the
 * latest deletion is thus above every epoch of every deleted name, and a new name starts there.
 */
record ProducerTopicLayout(String topic) {
  static final int PARTITION = 0;
  static final int STATE = ProducerSequence.WINDOW;
  static final int DELETION = STATE + 1;

  /** A row's kind, as in the table above, and its producer. */
  record ProducerRowKey(int place, String id) {}

  ProducerRecord<byte[], byte[]> state(StoredProducer state) {
    ProducerSequence sequences = state.sequences();
    var row = new RowWriter().putLong(sequences.epoch()).putLong(sequences.next());
    row.putLong(state.lastUsedAt()).putString(state.owner());
    row.putByte((byte) sequences.recent().size());
    sequences.recent().forEach(sent -> row.putLong(sent.high()).putLong(sent.low()));
    return record(STATE, state.id(), row.toBytes());
  }

  /** A receipt, in place of the one that has just left the window. */
  ProducerRecord<byte[], byte[]> receipt(String id, long sequence, WriteReceipt receipt) {
    byte[] row =
        new RowWriter().putLong(sequence).putBytes(WriteReceiptCodec.encode(receipt)).toBytes();
    return record(ProducerSequence.slotOf(sequence), id, row);
  }

  /** The state goes last, so that a removal cut short leaves no receipt that nobody removes. */
  List<ProducerRecord<byte[], byte[]>> removal(StoredProducer state) {
    var records = new ArrayList<ProducerRecord<byte[], byte[]>>();
    for (int slot = 0; slot < state.sequences().recent().size(); slot++) {
      records.add(record(slot, state.id(), null));
    }
    records.add(record(STATE, state.id(), null));
    if (ProducerSequence.isNamed(state.id())) {
      records.add(record(DELETION, "", new byte[0]));
    }
    return records;
  }

  static ProducerRowKey readKey(byte @Nullable [] key) {
    if (key == null || key.length == 0 || key[0] < 0 || key[0] > DELETION) {
      throw RowFormatVersion.unknownRecord();
    }
    var row = new RowReader(key);
    return new ProducerRowKey(row.getByte(), row.getString());
  }

  static StoredProducer readState(String id, byte[] stored) {
    var row = new RowReader(stored);
    long epoch = row.getLong();
    long next = row.getLong();
    long lastUsedAt = row.getLong();
    String owner = row.getString();
    var recent = new ArrayList<RequestFingerprint>();
    for (int left = row.getByte(); left > 0; left--) {
      recent.add(new RequestFingerprint(row.getLong(), row.getLong()));
    }
    return new StoredProducer(id, new ProducerSequence(epoch, next, recent), lastUsedAt, owner);
  }

  /** The receipt in a value, if it is that of the sequence. */
  static Optional<WriteReceipt> readReceipt(byte[] value, long sequence) {
    var row = new RowReader(RowFormatVersion.unwrap(value));
    return row.getLong() == sequence
        ? Optional.of(WriteReceiptCodec.decode(row.getBytes()))
        : Optional.empty();
  }

  private ProducerRecord<byte[], byte[]> record(int place, String id, byte @Nullable [] value) {
    byte[] key = new RowWriter().putByte((byte) place).putString(id).toBytes();
    return new ProducerRecord<>(topic, PARTITION, key, RowFormatVersion.wrap(value));
  }
}
