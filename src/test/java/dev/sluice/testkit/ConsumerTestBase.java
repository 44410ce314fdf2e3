package dev.sluice.testkit;

import dev.sluice.testkit.client.TestConsumer;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The base of a test whose consumers work on {@link #topic} in {@link #group}. */
public abstract class ConsumerTestBase extends SharedServerTestBase {
  public static final String LONG_WAIT = "'waitMs':30000";

  public final String groupPath = "/v1/groups/" + group;

  /** Creates the topic. Partition {@code p} holds the values from {@code 100 * p} on. */
  public void topicWith(int partitions, int recordsInEach) {
    http.createTopic(topic, partitions);
    for (int partition = 0; partition < partitions && recordsInEach > 0; partition++) {
      http.fill(topic, partition, 100 * partition, 100 * partition + recordsInEach);
    }
  }

  /** Joins the group, subscribed to the topic. An option is written as {@code 'name':value}. */
  public TestConsumer member(String... options) {
    return inGroup("'topics':['" + topic + "']", options);
  }

  /** Takes one partition by hand, under the group's name. */
  public TestConsumer holderOf(int partition, String... options) {
    return inGroup("'partitions':" + partitionList(partition), options);
  }

  public TestConsumer inGroup(String interest, String... options) {
    var fields = new StringJoiner(",", "{", "}").add("'group':'" + group + "'").add(interest);
    Stream.of(options).forEach(fields::add);
    return http.consumer(fields.toString());
  }

  /** A JSON list that names one partition of the topic. */
  public String partitionList(int partition) {
    return "[{'topic':'" + topic + "','partition':" + partition + "}]";
  }

  /** A body that gives an offset for one partition of the topic. */
  public String offsets(int partition, int offset) {
    return "{'offsets':[" + offset(partition, offset) + "]}";
  }

  public String offset(int partition, int offset) {
    return "{'topic':'%s','partition':%s,'offset':%s}".formatted(topic, partition, offset);
  }

  /** What the group has committed, by partition. */
  public Map<Integer, Integer> committed() {
    return http.get(groupPath)
        .expect(200)
        .at("/offsets")
        .valueStream()
        .filter(entry -> entry.hasNonNull("committed"))
        .collect(
            Collectors.toMap(
                entry -> entry.get("partition").intValue(),
                entry -> entry.get("committed").intValue()));
  }

  public List<String> memberIds() {
    return http.get(groupPath).expect(200).strings("members", "id");
  }

  public static int generation(TestConsumer consumer) {
    return consumer.describe().expect(200).at("/generation").intValue();
  }
}
