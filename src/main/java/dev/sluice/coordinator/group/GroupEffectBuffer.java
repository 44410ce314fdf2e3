package dev.sluice.coordinator.group;

import dev.sluice.coordinator.group.Member.Notice;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects effects until they are drained, so that a consumer's assignment is stored only once. */
final class GroupEffectBuffer {
  private List<GroupEffect> effects = new ArrayList<>();
  private Set<Member> reassigned = new LinkedHashSet<>();

  void add(GroupEffect effect) {
    effects.add(effect);
  }

  void wake(Member member) {
    if (member.poll != null) {
      add(new GroupEffect.WakePoll(member.id));
    }
  }

  void reassigned(Member member) {
    member.raise(Notice.ASSIGNMENT);
    reassigned.add(member);
  }

  /** Takes back {@link #reassigned}, for a member whose assignment need not be stored. */
  void leaveAssignmentUnsaved(Member member) {
    reassigned.remove(member);
  }

  boolean anyReassigned() {
    return !reassigned.isEmpty();
  }

  List<GroupEffect> drain() {
    if (effects.isEmpty() && reassigned.isEmpty()) {
      return List.of();
    }
    for (Member member : reassigned) {
      add(
          new GroupEffect.SaveAssignment(
              member.id, member.assigned.stream().map(assigned -> assigned.partition.id).toList()));
      wake(member);
    }
    List<GroupEffect> drained = effects;
    effects = new ArrayList<>();
    reassigned = new LinkedHashSet<>();
    return drained;
  }
}
