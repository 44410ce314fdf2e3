package dev.sluice.engine;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Copies of everything that an engine holds, made while it serves. */
public interface Backups {
  /**
   * Makes a backup, which takes as long as the copying does and has no deadline. It has every write
   * that was acknowledged before the call, and of any later one all or nothing.
   *
   * @param name a legal name, or null to call it after the time
   */
  CompletableFuture<Backup> create(@Nullable String name);

  /**
   * A finished backup.
   *
   * @param location where it is, on the server
   * @param sizeBytes the size of its files, including those that it shares with the original
   */
  record Backup(String name, String location, long sizeBytes) {}
}
