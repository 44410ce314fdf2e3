package dev.sluice.group;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects effects until they are drained, so that a consumer's assignment is stored only once. */
final class Outbox {
  private List<Effect> effects = new ArrayList<>();
  private Set<Member> reassigned = new LinkedHashSet<>();

  void add(Effect effect) {
    effects.add(effect);
  }

  void wake(Member member) {
    if (member.poll != null) {
      add(new Effect.Wake(member.id));
    }
  }

  void reassigned(Member member) {
    member.assignmentNotice.raise();
    reassigned.add(member);
  }

  /** Takes back {@link #reassigned}, for a member whose assignment need not be stored. */
  void leaveAssignmentUnsaved(Member member) {
    reassigned.remove(member);
  }

  boolean anyReassigned() {
    return !reassigned.isEmpty();
  }

  List<Effect> drain() {
    if (effects.isEmpty() && reassigned.isEmpty()) {
      return List.of();
    }
    for (Member member : reassigned) {
      add(
          new Effect.SaveAssignment(
              member.id, member.holdings.stream().map(holding -> holding.slot.id).toList()));
      wake(member);
    }
    List<Effect> drained = effects;
    effects = new ArrayList<>();
    reassigned = new LinkedHashSet<>();
    return drained;
  }
}
