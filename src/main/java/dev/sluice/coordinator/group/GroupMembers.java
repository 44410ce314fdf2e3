package dev.sluice.coordinator.group;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A group's consumers, by id and by name. */
final class GroupMembers {
  private final GroupMemory memory;
  private final Map<String, Member> byId = new LinkedHashMap<>();
  private final Map<String, Member> byName = new HashMap<>();

  GroupMembers(GroupMemory memory) {
    this.memory = memory;
  }

  @Nullable Member find(String id) {
    return byId.get(id);
  }

  @Nullable Member named(@Nullable String name) {
    return name == null ? null : byName.get(name);
  }

  Collection<Member> all() {
    return byId.values();
  }

  void add(Member member) {
    byId.put(member.id, member);
    memory.charge(GroupMemory.sizeOf(member));
    if (member.options.name() != null) {
      byName.put(member.options.name(), member);
    }
  }

  void remove(Member member) {
    byId.remove(member.id);
    memory.charge(-GroupMemory.sizeOf(member));
    byName.remove(member.options.name(), member);
  }
}
