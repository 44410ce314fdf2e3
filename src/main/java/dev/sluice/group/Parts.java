package dev.sluice.group;

import dev.sluice.memory.StateMemory;

/** The parts of one group that hold its state, wired together. */
final class Parts {
  final Outbox outbox = new Outbox();
  final Deadlines deadlines = new Deadlines();
  final Ledger ledger = new Ledger(outbox);
  final DormantOffsets dormant;
  final Roster roster;
  final Logs logs;
  final GroupMemory memory;
  final ReadTopics readTopics;
  final Handover handover;
  final GroupTopics topics;
  final Interests interests;
  final Rebalancer rebalancer;

  Parts(Logs logs, StateMemory heap) {
    memory = new GroupMemory(heap);
    dormant = new DormantOffsets(outbox, ledger, memory);
    roster = new Roster(memory);
    this.logs = logs;
    readTopics = new ReadTopics(logs, memory);
    handover = new Handover(outbox, ledger, deadlines, readTopics, memory);
    topics = new GroupTopics(logs, dormant, memory);
    interests = new Interests(logs, topics, memory);
    rebalancer = new Rebalancer(interests, handover, outbox, readTopics);
  }
}
