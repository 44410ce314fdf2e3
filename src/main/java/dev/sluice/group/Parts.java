package dev.sluice.group;

/** The parts of one group that hold its state, wired together. */
final class Parts {
  final Outbox outbox = new Outbox();
  final Deadlines deadlines = new Deadlines();
  final Ledger ledger = new Ledger(outbox);
  final Handover handover = new Handover(outbox, ledger, deadlines);
  final DormantOffsets dormant = new DormantOffsets(outbox, ledger);
  final Roster roster = new Roster();
  final Logs logs;
  final GroupTopics topics;
  final Interests interests;
  final Rebalancer rebalancer;

  Parts(Logs logs) {
    this.logs = logs;
    topics = new GroupTopics(logs, dormant);
    interests = new Interests(logs, topics);
    rebalancer = new Rebalancer(interests, handover, outbox);
  }
}
