package dev.sluice.api.http.v1.groups;

import dev.sluice.api.http.request.EnumNames;
import dev.sluice.api.http.v1.consumers.PartitionJson;
import dev.sluice.engine.Groups;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Schema(name = "Group", description = "A group. A number is null where the engine cannot know it.")
record GroupResponse(
    String name,
    @Schema(description = STATES) String state,
    @Schema(description = "Rises with each rebalance.") @Nullable Integer generation,
    @Schema(description = "The sum of the partitions' lags. Null if any is unknown.")
        @Nullable Long lag,
    List<GroupMember> members,
    @Schema(
            description =
                "Every partition of the topics that it reads, last read or has commits in.")
        List<GroupOffset> offsets) {

  static final String STATES = "`empty`, `rebalancing` or `stable`. More may be added.";

  @Schema(description = "A consumer in a group.")
  record GroupMember(String id, @Nullable String name, List<PartitionJson> assignment) {}

  @Schema(description = "How far a group has come in one partition.")
  record GroupOffset(
      String topic,
      int partition,
      @Schema(description = "Null where nothing is committed.") @Nullable Long committed,
      @Schema(description = "The note that came with the commit.") @Nullable String metadata,
      @Nullable Long highWatermark,
      @Schema(description = "Offsets after the committed one, or else after the log start.")
          @Nullable Long lag,
      @Schema(description = "The id of the consumer that holds the partition.")
          @Nullable String owner) {}

  static GroupResponse of(Groups.GroupDescription group) {
    return new GroupResponse(
        group.name(),
        EnumNames.wireName(group.state()),
        group.generation(),
        group.lag(),
        group.members().stream().map(GroupResponse::member).toList(),
        group.offsets().stream().map(GroupResponse::offset).toList());
  }

  private static GroupMember member(Groups.MemberDescription member) {
    return new GroupMember(member.id(), member.name(), PartitionJson.of(member.assignment()));
  }

  private static GroupOffset offset(Groups.PartitionProgress progress) {
    return new GroupOffset(
        progress.partition().topic(),
        progress.partition().partition(),
        progress.committed(),
        progress.metadata(),
        progress.highWatermark(),
        progress.lag(),
        progress.owner());
  }
}
