package dev.sluice.cli.migrate;

import static java.util.Objects.requireNonNull;

import dev.sluice.cli.migrate.MigrationProgress.MigrationStage;
import dev.sluice.cli.migrate.MigrationProgress.TopicProgress;
import dev.sluice.embedded.metadata.TopicRow;
import dev.sluice.embedded.tools.StoppedDirectory;
import dev.sluice.embedded.tools.StoredRecords;
import dev.sluice.embedded.tools.ToolReport;
import dev.sluice.engine.Limits;
import dev.sluice.engine.SluiceException;
import dev.sluice.kafka.client.KafkaClients;
import dev.sluice.kafka.client.KafkaFailures;
import dev.sluice.kafka.client.KafkaOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * Takes each topic through the stages of the {@link MigrationProgress}, from wherever it stands.
 */
public final class Migration {
  private static final String NOT_CARRIED =
      """
      Not carried over:
        Offsets have new values. Groups' commits were translated; offsets kept anywhere else are void.
        Consumers and their cursors. Clients join again, and go on from their group's commits.
        Producers and their sequences. Clients open a new producer, and must not resend old requests.
      Start Sluice with sluice.engine=kafka.""";

  private final StoppedDirectory source;
  private final SourceScan survey;
  private final TargetCluster cluster;
  private final Limits limits;
  private final TargetReader input;
  private final TargetWriter output;
  private final MigrationProgress ledger;
  private final GroupOffsetImporter groups;
  private final ToolReport report;
  private final Map<String, String> duringCopy;

  /** Copying and verifying each count the source's bytes once. */
  private long passedBytes;

  private Migration(
      StoppedDirectory source,
      SourceScan survey,
      KafkaClients clients,
      TargetCluster cluster,
      TargetReader input,
      TargetWriter output,
      GroupOffsetImporter groups,
      ToolReport report) {
    this.source = source;
    this.survey = survey;
    this.cluster = cluster;
    this.limits = clients.options().limits();
    this.input = input;
    this.output = output;
    this.ledger = new MigrationProgress(clients, cluster, input, output);
    this.groups = groups;
    this.report = report;
    this.duringCopy =
        TargetTopicSettings.duringCopy(
            survey.largestRecord(), cluster.settings(ledger.topic()).keySet());
  }

  /**
   * Copies a data directory, or what is left of it to copy.
   *
   * @throws MigrationException if the cluster refuses, fails, or holds something else
   */
  public static void run(Path directory, KafkaOptions options, ToolReport report)
      throws IOException {
    try (var source = StoppedDirectory.open(directory);
        var clients = new KafkaClients(options)) {
      var cluster = new TargetCluster(clients);
      report.say("Checking %s.".formatted(directory));
      SourceScan survey = SourceScan.of(source, report);
      try (var output = new TargetWriter(clients, survey.largestRecord());
          var input = new TargetReader(clients);
          var groups = new GroupOffsetImporter(options)) {
        new Migration(source, survey, clients, cluster, input, output, groups, report).migrateAll();
      }
    } catch (SluiceException | KafkaException e) {
      throw new MigrationException(
          "The migration to %s stopped. %s The same command goes on from where it stopped."
              .formatted(options.bootstrapServers(), KafkaFailures.of(e).detail()),
          e);
    }
  }

  private void migrateAll() throws IOException {
    Map<String, String> ids = cluster.topicIds();
    var begun = new HashMap<String, TopicProgress>();
    for (TopicRow topic : source.topics()) {
      String id = ids.get(topic.name());
      if (id == null) {
        cluster.tryOut(topic, duringCopy);
        cluster.tryOut(topic, afterCopy(topic, line -> {}));
      } else {
        begun.put(topic.name(), requireOurs(topic.name(), id));
      }
    }
    report.say(
        "Topics: %s. Records: %s. Replication factor: %s."
            .formatted(source.topics().size(), survey.records(), cluster.replicationFactor()));
    for (TopicRow topic : source.topics()) {
      long passedAfter = passedBytes + 2 * source.sizeBytes(topic);
      TopicProgress entry = begun.get(topic.name());
      migrate(topic, entry != null ? entry : create(topic));
      advance(passedAfter - passedBytes);
    }
    report.say("The migration is complete, and the directory is unchanged.");
    NOT_CARRIED.lines().forEach(report::say);
  }

  private TopicProgress requireOurs(String topic, String id) {
    TopicProgress entry = ledger.get(topic);
    if (entry != null
        && entry.stage() == MigrationStage.CLAIMED
        && cluster.settings(topic).entrySet().containsAll(duringCopy.entrySet())) {
      entry = ledger.put(topic, new TopicProgress(MigrationStage.CREATED, entry.source(), id));
    }
    if (entry == null || !entry.topicId().equals(id)) {
      throw new MigrationException(
          "The cluster already has a topic '%s' that no migration made. Nothing was copied. Delete that topic on one side, or use another cluster."
              .formatted(topic));
    }
    if (!entry.source().equals(source.version())) {
      throw new MigrationException(
          "The cluster's topic '%s' was copied from another directory, or from this one before it changed. Nothing was copied. Delete that topic from the cluster to copy it anew."
              .formatted(topic));
    }
    return entry;
  }

  private TopicProgress create(TopicRow topic) {
    ledger.put(topic.name(), new TopicProgress(MigrationStage.CLAIMED, source.version(), "-"));
    String id = cluster.create(topic, duringCopy);
    return ledger.put(
        topic.name(), new TopicProgress(MigrationStage.CREATED, source.version(), id));
  }

  private void migrate(TopicRow topic, TopicProgress from) throws IOException {
    String name = topic.name();
    TopicProgress entry = from;
    if (entry.stage() == MigrationStage.CREATED) {
      copy(topic);
      entry = ledger.put(name, entry.at(MigrationStage.COPIED));
    }
    if (entry.stage() == MigrationStage.COPIED) {
      verifyAndCommit(topic);
      entry = ledger.put(name, entry.at(MigrationStage.VERIFIED));
    } else {
      report.say("%s: copied and verified by an earlier run.".formatted(name));
    }
    if (entry.stage() == MigrationStage.VERIFIED) {
      cluster.replaceSettings(name, duringCopy.keySet(), afterCopy(topic, report::say));
      ledger.put(name, entry.at(MigrationStage.DONE));
    }
  }

  private Map<String, String> afterCopy(TopicRow topic, Consumer<String> say) {
    var settings = new HashMap<>(TargetTopicSettings.afterCopy(topic, limits));
    SourceScan.TopicExtent extent = requireNonNull(survey.extents().get(topic.name()));
    for (var raised :
        TargetTopicSettings.raised(topic, limits, extent, System.currentTimeMillis()).entrySet()) {
      String own = settings.put(raised.getKey(), raised.getValue());
      say.accept(
          "%s: %s is raised from %s to %s, or Kafka would delete records at once. Set it back when they may go."
              .formatted(topic.name(), raised.getKey(), own, raised.getValue()));
    }
    return settings;
  }

  private void copy(TopicRow topic) throws IOException {
    long[] ends = cluster.endOffsets(topic.name(), topic.partitionCount());
    long present = 0;
    for (int index = 0; index < ends.length; index++) {
      var partition = new TopicPartition(topic.name(), index);
      try (StoredRecords records = source.read(topic, index, this::advance)) {
        present +=
            new PartitionCopy(partition, records, input.read(partition, ends[index]))
                .complete(output);
      }
    }
    if (present > 0) {
      report.say("%s: resumed. Records that were there: %s.".formatted(topic.name(), present));
    }
  }

  private void verifyAndCommit(TopicRow topic) throws IOException {
    long[] ends = cluster.endOffsets(topic.name(), topic.partitionCount());
    var commits = new OffsetTranslator(source.offsets(topic));
    long count = 0;
    for (int index = 0; index < ends.length; index++) {
      var partition = new TopicPartition(topic.name(), index);
      try (StoredRecords records = source.read(topic, index, this::advance)) {
        count +=
            new PartitionCopy(partition, records, input.read(partition, ends[index]))
                .verify(
                    (oldOffset, newOffset) -> commits.onRecord(partition, oldOffset, newOffset));
      }
      commits.onRecord(partition, Long.MAX_VALUE, ends[index]);
    }
    commits.byGroup().forEach(cluster::commit);
    commits.byGroup().forEach(groups::commit);
    report.say(
        "%s: verified. Records on each side: %s. Partitions: %s. Groups: %s."
            .formatted(topic.name(), count, ends.length, commits.byGroup().size()));
  }

  private void advance(long bytes) {
    passedBytes += bytes;
    report.progress(passedBytes / 2, survey.bytes());
  }
}
