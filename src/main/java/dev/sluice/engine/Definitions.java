package dev.sluice.engine;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A small table of named definitions, each of some kind, which every replica holds in memory. A
 * query sees every change that completed before it, through any replica. A change names the version
 * that it replaces, and returns false if that is no longer the stored one.
 */
public interface Definitions {
  int MAX_VALUE_BYTES = 512 * 1024;

  /**
   * One version of a definition.
   *
   * @param id tells it from an earlier definition of the same name that was deleted
   * @param version counts from 1
   * @param value text that only the feature that owns the kind interprets
   */
  record Definition(String kind, String name, UUID id, long version, String value) {
    public static Definition first(String kind, String name, String value) {
      return new Definition(kind, name, UUID.randomUUID(), 1, value);
    }

    public Definition next(String value) {
      return new Definition(kind, name, id, version + 1, value);
    }
  }

  CompletableFuture<Optional<Definition>> find(String kind, String name);

  /** Sorted by name. */
  CompletableFuture<List<Definition>> list(String kind);

  /** Stores a first version if the name is free, or a later one if it follows the stored one. */
  CompletableFuture<Boolean> put(Definition definition);

  CompletableFuture<Boolean> delete(Definition definition);

  /**
   * Tells the watcher each definition of a kind, and then each change in order, until the engine
   * closes. It gets the name and the definition, or null for a deletion, and must not block. The
   * future completes once it has been told all that was stored before this call.
   */
  CompletableFuture<Void> watch(String kind, BiConsumer<String, @Nullable Definition> watcher);
}
