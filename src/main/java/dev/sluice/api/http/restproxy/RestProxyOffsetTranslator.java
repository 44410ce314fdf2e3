package dev.sluice.api.http.restproxy;

import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.api.http.restproxy.RestProxyRequestParser.PartitionList;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.RefusalFacts.ValidOffsets;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.TopicPartition;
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
final class RestProxyOffsetTranslator {
  private static final Pattern ENGINE_FIELD = Pattern.compile("offsets\\[(\\d+)](.*)");

  /** An entry of the protocol's lists of offsets. */
  record OffsetEntry(String topic, int partition, long offset, @Nullable String metadata) {}

  /** Which record a client means by an offset. */
  enum OffsetMeaning {
    NEXT_TO_READ(0, 0),
    /** Confluent's commit, in which -1 stands for no record. */
    LAST_READ(-1, 1),
    /** Either. Taken as the next to read, it can repeat a record but never skip one. */
    UNKNOWN(-1, 0);

    private final int lowest;
    private final int added;

    OffsetMeaning(int lowest, int added) {
      this.lowest = lowest;
      this.added = added;
    }

    static OffsetMeaning ofCommit(RestProxyDialect dialect) {
      return switch (dialect) {
        case AUTO -> UNKNOWN;
        case CONFLUENT -> LAST_READ;
        case STRIMZI -> NEXT_TO_READ;
      };
    }
  }

  private record IndexedOffset(int indexInBody, PartitionOffset next) {}

  private final String field;
  private final OffsetMeaning meaning;
  private final List<IndexedOffset> entries;

  /** Checks the list that a body has in this field. */
  RestProxyOffsetTranslator(String field, List<OffsetEntry> sent, OffsetMeaning meaning) {
    this.field = field;
    this.meaning = meaning;
    Map<TopicPartition, IndexedOffset> latest = new LinkedHashMap<>();
    for (int i = 0; i < sent.size(); i++) {
      OffsetEntry offset = sent.get(i);
      PartitionOffset next = RestProxyErrors.checked(() -> next(offset, meaning));
      latest.put(next.partition(), new IndexedOffset(i, next));
    }
    entries = List.copyOf(latest.values());
  }

  /** One for each partition. */
  List<PartitionOffset> forEngine() {
    return entries.stream().map(IndexedOffset::next).toList();
  }

  /** Rewords the engine's refusal to commit one of {@link #forEngine}. */
  SluiceException inClientsTerms(SluiceException refusal) {
    Matcher blamed = ENGINE_FIELD.matcher(String.valueOf(refusal.field()));
    if (!blamed.matches()) {
      return refusal;
    }
    IndexedOffset entry = entries.get(Integer.parseInt(blamed.group(1)));
    SluiceException reworded = refusal;
    if (refusal.facts() instanceof ValidOffsets bounds) {
      reworded =
          Refusals.offsetOutOfRange(
              entry.next().partition(),
              entry.next().offset() - meaning.added,
              -meaning.added,
              bounds.highWatermark() - meaning.added);
    }
    return reworded.at(field + "[" + entry.indexInBody() + "]" + blamed.group(2));
  }

  private static PartitionOffset next(OffsetEntry sent, OffsetMeaning meaning) {
    String metadata = sent.metadata();
    if (metadata != null && metadata.length() > PartitionOffset.MAX_METADATA_LENGTH) {
      throw FieldChecks.tooLong("metadata", metadata, PartitionOffset.MAX_METADATA_LENGTH);
    }
    long offset =
        WholeNumbers.check("offset", sent.offset(), meaning.lowest, Long.MAX_VALUE - meaning.added);
    return new PartitionOffset(
        PartitionList.checked(sent.topic(), sent.partition()),
        Math.max(0, offset + meaning.added),
        metadata);
  }
}
