package dev.sluice.embedded.log;

import dev.sluice.engine.TopicPartition;
import java.nio.file.Path;
import java.util.UUID;

/** Which log this is, and where it lives. The directory appears with the first batch written. */
public record LogIdAndDirectory(UUID topicId, TopicPartition partition, Path directory) {}
