package dev.sluice.kafka.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.RecordSlice;
import dev.sluice.engine.TopicPartition;
import dev.sluice.record.RecordIterator;
import dev.sluice.record.RecordSliceBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;

class FetchCacheTest {
  private static final TopicIdAndPartition LOG =
      new TopicIdAndPartition(new UUID(1, 1), new TopicPartition("t", 0));

  /** The size of the value at each offset that has a record. */
  private final NavigableMap<Long, Integer> log = new TreeMap<>();

  @RepeatedTest(30)
  void slicesAreRightWhateverWasFetchedBeforeAndHoweverWideTheGaps(RepetitionInfo repetition) {
    var random = new Random(repetition.getCurrentRepetition());
    long end = 0;
    for (int i = 0; i < 300; i++) {
      end += random.nextInt(50) == 0 ? 3_000_000_000L : random.nextInt(3);
      log.put(end++, random.nextInt(20) == 0 ? 20_000 : random.nextInt(500));
    }
    end += random.nextInt(3);
    var readAhead = new FetchCache(200_000);
    List<Long> offsets = List.copyOf(log.keySet());

    for (int read = 0; read < 50; read++) {
      long from = Math.max(0, offsets.get(random.nextInt(offsets.size())) - random.nextInt(3));
      int maxRecords = 1 + random.nextInt(80);
      var builder = new RecordSliceBuilder(from, end, maxRecords, Long.MAX_VALUE, true);
      while (!builder.isComplete()) {
        long at = builder.nextOffset();
        if (readAhead.find(LOG, at) == null) {
          Long next =
              log.tailMap(at).keySet().stream()
                  .skip(1 + random.nextInt(20))
                  .findFirst()
                  .orElse(end);
          readAhead.add(fetch(at, next), 0);
        }
        readAhead.find(LOG, at).addTo(builder);
      }
      RecordSlice slice = builder.build(LOG.partition());

      List<Long> rest = List.copyOf(log.tailMap(from).keySet());
      assertThat(slice.nextOffset())
          .isEqualTo(rest.size() > maxRecords ? rest.get(maxRecords) : end);
      assertThat(sizesIn(slice)).isEqualTo(log.subMap(from, slice.nextOffset()));
    }
  }

  @Test
  void theOldestRecordsGoWhenItIsFullOrTheirTimeIsUp() {
    var readAhead = new FetchCache(25_000);
    for (long offset = 0; offset < 3; offset++) {
      log.put(offset, 10_000);
      readAhead.add(fetch(offset, offset + 1), offset);
    }

    assertThat(readAhead.find(LOG, 0)).isNull();
    assertThat(readAhead.find(LOG, 1)).isNotNull();
    readAhead.dropOlderThan(2);
    assertThat(readAhead.find(LOG, 1)).isNull();
    assertThat(readAhead.find(LOG, 2)).isNotNull();
    assertThat(readAhead.find(new TopicIdAndPartition(new UUID(2, 2), LOG.partition()), 2))
        .isNull();
  }

  private List<CachedBatch> fetch(long from, long next) {
    var records = new ArrayList<ConsumerRecord<ByteBuffer, ByteBuffer>>();
    log.subMap(from, next)
        .forEach(
            (offset, size) ->
                records.add(new ConsumerRecord<>("t", 0, offset, null, ByteBuffer.allocate(size))));
    return CachedBatch.of(LOG, from, next, records);
  }

  private static Map<Long, Integer> sizesIn(RecordSlice slice) {
    var sizes = new TreeMap<Long, Integer>();
    for (var record = new RecordIterator(slice); record.next(); ) {
      sizes.put(record.offset(), record.valueLength());
    }
    return sizes;
  }
}
