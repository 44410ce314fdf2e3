package dev.sluice.testkit.storage;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A directory's names. Each unsynced creation, rename and deletion is whole, and has its own fate.
 */
final class DirectoryNode implements DiskNode {
  private final Map<String, DiskNode> cached = new TreeMap<>();
  private final Map<String, DiskNode> durable = new TreeMap<>();
  private final List<NameChange> unsynced = new ArrayList<>();

  /** The node loses the name that it has, and gets this one, if any. */
  private record NameChange(DiskNode node, @Nullable String name) {
    void applyTo(Map<String, DiskNode> names) {
      names.values().remove(node);
      if (name != null) {
        names.put(name, node);
      }
    }
  }

  @Nullable DiskNode get(String name) {
    return cached.get(name);
  }

  List<String> names() {
    return List.copyOf(cached.keySet());
  }

  /** Adds or renames a node, or with no name deletes it. */
  void name(DiskNode node, @Nullable String name) {
    var change = new NameChange(node, name);
    change.applyTo(cached);
    unsynced.add(change);
  }

  void sync() {
    durable.clear();
    durable.putAll(cached);
    unsynced.clear();
  }

  @Override
  public void losePower(Random random) {
    for (NameChange change : unsynced) {
      if (random.nextBoolean()) {
        change.applyTo(durable);
      }
    }
    unsynced.clear();
    cached.clear();
    cached.putAll(durable);
    cached.values().forEach(node -> node.losePower(random));
  }

  @Override
  public void evictCleanPages() {
    cached.values().forEach(DiskNode::evictCleanPages);
  }
}
