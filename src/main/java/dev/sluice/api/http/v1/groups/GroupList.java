package dev.sluice.api.http.v1.groups;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.api.http.request.EnumNames;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Page;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Schema(description = "Groups, sorted by name.")
@JsonInclude(JsonInclude.Include.NON_NULL)
record GroupList(
    List<GroupSummary> groups,
    @Schema(description = "Present when more follow: send it as `after`.") @Nullable String next) {

  @Schema(description = "A line in the list of groups.")
  record GroupSummary(
      String name, @Schema(description = GroupResponse.STATES) String state, int memberCount) {}

  static GroupList of(Page<Groups.GroupListing> page) {
    return new GroupList(
        page.items().stream()
            .map(g -> new GroupSummary(g.name(), EnumNames.wireName(g.state()), g.memberCount()))
            .toList(),
        page.next());
  }
}
