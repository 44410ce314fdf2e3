package dev.sluice.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PartitionerTest {
  @ParameterizedTest
  @CsvSource({
    "21, -973932308, 0",
    "foobar, -790332482, 6",
    "abc, 479470107, 3",
    "'', 275646681, 9",
    "é€, 1912689889, 1"
  })
  void knownKeysHaveKafkasHashAndPartition(String key, int hash, int partitionOfTwelve) {
    byte[] bytes = key.getBytes(UTF_8);

    assertThat(Partitioner.murmur2(bytes, 0, bytes.length)).isEqualTo(hash);
    assertThat(Partitioner.partitionOf(bytes, 0, bytes.length, 12)).isEqualTo(partitionOfTwelve);
  }

  @Property(seed = "20", tries = 3000)
  void anyKeyLandsWhereKafkasProducerPutsIt(
      @ForAll byte[] key,
      @ForAll @IntRange(max = 7) int padding,
      @ForAll @IntRange(min = 1, max = 10_000) int partitions) {
    byte[] padded = new byte[padding + key.length + padding];
    Arrays.fill(padded, (byte) 0x55);
    System.arraycopy(key, 0, padded, padding, key.length);

    assertThat(Partitioner.partitionOf(padded, padding, key.length, partitions))
        .isEqualTo(BuiltInPartitioner.partitionForKey(key, partitions));
  }
}
