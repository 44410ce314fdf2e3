package dev.sluice.http.v2;

import dev.sluice.engine.ConsumerOptions.Dialect;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
import dev.sluice.http.request.Fields;
import dev.sluice.http.request.Numbers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The offsets of a commit or a seek. It turns them into the engine's, which name the next record to
 * read, and turns the engine's refusals back into the client's numbers. Of two entries for one
 * partition, the later counts.
 */
final class SentOffsets {
  private static final Pattern ENGINE_FIELD = Pattern.compile("offsets\\[(\\d+)](.*)");

  /** An entry of the protocol's lists of offsets. */
  record Offset(String topic, int partition, long offset, @Nullable String metadata) {}

  /** Which record a client means by an offset. */
  enum Meaning {
    NEXT_TO_READ(0, 0),
    /** Confluent's commit, in which -1 stands for no record. */
    LAST_READ(-1, 1),
    /** Either. Taken as the next to read, it can repeat a record but never skip one. */
    UNKNOWN(-1, 0);

    private final int lowest;
    private final int added;

    Meaning(int lowest, int added) {
      this.lowest = lowest;
      this.added = added;
    }

    static Meaning ofCommit(Dialect dialect) {
      return switch (dialect) {
        case AUTO -> UNKNOWN;
        case CONFLUENT -> LAST_READ;
        case STRIMZI -> NEXT_TO_READ;
      };
    }
  }

  private record Entry(int indexInBody, PartitionOffset next) {}

  private final String field;
  private final Meaning meaning;
  private final List<Entry> entries;

  /** Checks the list that a body has in this field. */
  SentOffsets(String field, List<Offset> sent, Meaning meaning) {
    this.field = field;
    this.meaning = meaning;
    Map<TopicPartition, Entry> latest = new LinkedHashMap<>();
    for (int i = 0; i < sent.size(); i++) {
      Offset offset = sent.get(i);
      PartitionOffset next = Requests.checked(Codes.UNPROCESSABLE, () -> next(offset, meaning));
      latest.put(next.partition(), new Entry(i, next));
    }
    entries = List.copyOf(latest.values());
  }

  /** One for each partition. */
  List<PartitionOffset> forEngine() {
    return entries.stream().map(Entry::next).toList();
  }

  /** Rewords the engine's refusal to commit one of {@link #forEngine}. */
  SluiceException inClientsTerms(SluiceException refusal) {
    Matcher blamed = ENGINE_FIELD.matcher(String.valueOf(refusal.facts().get("field")));
    if (!blamed.matches()) {
      return refusal;
    }
    Entry entry = entries.get(Integer.parseInt(blamed.group(1)));
    SluiceException reworded = refusal;
    if (refusal.code() == ErrorCode.OFFSET_OUT_OF_RANGE
        && refusal.facts().get("highWatermark") instanceof Long end) {
      reworded =
          Refusals.offsetOutOfRange(
              entry.next().partition(),
              entry.next().offset() - meaning.added,
              -meaning.added,
              end - meaning.added);
    }
    return reworded.at(field + "[" + entry.indexInBody() + "]" + blamed.group(2));
  }

  private static PartitionOffset next(Offset sent, Meaning meaning) {
    String metadata = sent.metadata();
    if (metadata != null && metadata.length() > PartitionOffset.MAX_METADATA_LENGTH) {
      throw Fields.mustBe(
          "metadata",
          "at most " + PartitionOffset.MAX_METADATA_LENGTH + " characters long",
          Integer.toString(metadata.length()));
    }
    long offset =
        Numbers.check("offset", sent.offset(), meaning.lowest, Long.MAX_VALUE - meaning.added);
    return new PartitionOffset(
        Partitions.checked(sent.topic(), sent.partition()),
        Math.max(0, offset + meaning.added),
        metadata);
  }
}
