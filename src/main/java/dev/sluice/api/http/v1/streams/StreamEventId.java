package dev.sluice.api.http.v1.streams;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Names;
import dev.sluice.engine.Topic;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An event's id, which holds all that is needed to go on after it:
 *
 * <pre>
 * topic tag (16 hex digits) . first partition . next offset [. next offset of the following ...]
 * </pre>
 *
 * @param topicTag comes from the topic's id, so the offsets are not used for a new topic of that
 *     name
 */
public record StreamEventId(String topicTag, int firstPartition, List<Long> offsets) {
  public static final String HEADER = "Last-Event-ID";

  /** Every event repeats an offset for each partition, so a stream cannot follow many. */
  public static final int MAX_PARTITIONS = 100;

  private static final Pattern SHAPE =
      Pattern.compile("[0-9a-f]{16}\\.[0-9]{1,9}(\\.[0-9]{1,18}){1," + MAX_PARTITIONS + "}");

  static String tagOf(Topic topic) {
    UUID id = topic.id();
    return HexFormat.of().toHexDigits(id.getMostSignificantBits() ^ id.getLeastSignificantBits());
  }

  /** What the ids of one stream start with. Each offset follows a dot. */
  static String prefix(Topic topic, int firstPartition) {
    return tagOf(topic) + "." + firstPartition;
  }

  public static StreamEventId parse(String text) {
    if (!SHAPE.matcher(text).matches()) {
      throw FieldChecks.mustBe(HEADER, "the id of an event of this stream", Names.quote(text));
    }
    String[] parts = text.split("\\.", -1);
    return new StreamEventId(
        parts[0], Integer.parseInt(parts[1]), Stream.of(parts).skip(2).map(Long::valueOf).toList());
  }

  /** Refuses an id that names partitions which the stream does not follow. */
  void checkWithin(int first, int count) {
    if (firstPartition != first || offsets.size() > count) {
      throw ErrorCode.INVALID_REQUEST
          .because(HEADER + " is from a stream of other partitions. Resume with the same query.")
          .at(HEADER);
    }
  }
}
