package dev.sluice.engine;

/**
 * Another replica, which serves a group, a consumer or a producer that this one was asked about.
 *
 * <p>An engine that shares its data gives each of those one owner at a time. Any other replica
 * refuses with {@link Refusals#ownedBy}, before it has changed anything, and thrown rather than in
 * a future. The caller forwards the request, or calls one of these methods and asks the engine
 * again. They may block for a bounded time, and may refuse.
 */
public interface OwnerReplica {
  /** The URL that it advertises. It comes from shared storage, so it may be anything, or empty. */
  String url();

  /** Reads afresh who the owner is, for when two replicas disagree. */
  void refresh();

  /** Fences it and makes this replica the owner, unless a third has become that meanwhile. */
  void takeOver();
}
