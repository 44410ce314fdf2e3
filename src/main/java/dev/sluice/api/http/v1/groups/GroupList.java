package dev.sluice.api.http.v1.groups;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sluice.api.http.request.EnumNames;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Page;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Groups, sorted by name.
 *
 * @param next Present if more groups follow. Send it as {@code after} to get the next page.
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record GroupList(List<GroupSummary> groups, @Nullable String next) {

  /**
   * A line in the list of groups.
   *
   * @param state {@code empty}, {@code rebalancing} or {@code stable}. More may be added.
   */
  record GroupSummary(String name, String state, int memberCount) {}

  static GroupList of(Page<Groups.GroupListing> page) {
    return new GroupList(
        page.items().stream()
            .map(g -> new GroupSummary(g.name(), EnumNames.wireName(g.state()), g.memberCount()))
            .toList(),
        page.next());
  }
}
