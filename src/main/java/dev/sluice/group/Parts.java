package dev.sluice.group;

/** The parts of one group that hold its state, wired together. */
final class Parts {
  final Outbox outbox = new Outbox();
  final Deadlines deadlines = new Deadlines();
  final Ledger ledger = new Ledger(outbox);
  final DormantOffsets dormant = new DormantOffsets(outbox, ledger);
  final Roster roster = new Roster();
  final Logs logs;
  final ReadTopics readTopics;
  final Handover handover;
  final GroupTopics topics;
  final Interests interests;
  final Rebalancer rebalancer;

  Parts(Logs logs) {
    this.logs = logs;
    readTopics = new ReadTopics(logs);
    handover = new Handover(outbox, ledger, deadlines, readTopics);
    topics = new GroupTopics(logs, dormant);
    interests = new Interests(logs, topics);
    rebalancer = new Rebalancer(interests, handover, outbox, readTopics);
  }
}
