package dev.sluice.embedded.consumer;

import dev.sluice.coordinator.ReadableTopic;
import dev.sluice.coordinator.TopicSource;
import dev.sluice.embedded.storage.Catalog;
import dev.sluice.embedded.storage.OpenTopic;
import dev.sluice.engine.Place;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Slice;
import dev.sluice.engine.Topic;
import java.util.UUID;

/** The catalog as groups see it. */
final class CatalogTopics implements TopicSource {
  private final Catalog catalog;

  CatalogTopics(Catalog catalog) {
    this.catalog = catalog;
  }

  @Override
  public Listing list() {
    return new Listing(catalog.sequence(), catalog.all().stream().map(Entry::of).toList());
  }

  private record Entry(UUID id, String name, int partitionCount, OpenTopic open)
      implements ReadableTopic {

    static Entry of(OpenTopic open) {
      Topic topic = open.topic();
      return new Entry(topic.id(), topic.name(), topic.partitionCount(), open);
    }

    @Override
    public long logStartOffset(int partition) {
      return open.log(partition).logStartOffset();
    }

    @Override
    public long highWatermark(int partition) {
      return open.log(partition).highWatermark();
    }

    @Override
    public long createdSequence(int partition) {
      return open.createdSequence(partition);
    }

    @Override
    public Slice read(
        int partition, long fromOffset, int maxRecords, long maxBytes, boolean atLeastOne) {
      return open.log(partition).read(fromOffset, maxRecords, maxBytes, atLeastOne);
    }

    @Override
    public long offsetOf(int partition, Place place) {
      return open.log(partition).offsetOf(place);
    }

    @Override
    public Reads.Watch watch(int partition, Runnable onGrowth) {
      return open.log(partition).watch(onGrowth);
    }
  }
}
