package dev.sluice.api.http.v1.admin;

import static dev.sluice.engine.ErrorCode.BACKUPS_DISABLED;
import static dev.sluice.engine.ErrorCode.BACKUP_EXISTS;
import static dev.sluice.engine.ErrorCode.DISK_FULL;
import static dev.sluice.engine.ErrorCode.OVERLOADED;
import static dev.sluice.security.AccessRight.ADMIN;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.engine.Backups;
import dev.sluice.engine.Engine;
import dev.sluice.engine.Names;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
final class AdminController {
  private final Engine engine;
  private final Backups backups;

  AdminController(Engine engine, Backups backups) {
    this.engine = engine;
    this.backups = backups;
  }

  /**
   * What this server runs on.
   *
   * @param engine {@code embedded} or {@code kafka}.
   */
  record Cluster(String engine, String clusterId, List<Broker> brokers) {}

  /** A node that holds partitions. */
  record Broker(int id, String host, int port) {}

  /**
   * Describe the cluster. The embedded engine is broker 0, at the address that this request came
   * to.
   */
  @GetMapping(path = "/v1/cluster", produces = APPLICATION_JSON_VALUE)
  @Tag(name = "Cluster")
  @Needs({})
  CompletableFuture<Cluster> getCluster(HttpServletRequest request) {
    var self = new Broker(0, request.getServerName(), request.getServerPort());
    return engine
        .cluster()
        .thenApply(
            cluster ->
                new Cluster(
                    cluster.engine(),
                    cluster.clusterId(),
                    cluster.brokers().stream().map(broker -> withAddress(broker, self)).toList()));
  }

  private static Broker withAddress(Engine.BrokerInfo broker, Broker self) {
    return new Broker(
        broker.id(),
        Objects.requireNonNullElse(broker.host(), self.host()),
        Objects.requireNonNullElse(broker.port(), self.port()));
  }

  /**
   * A backup to make.
   *
   * @param name The name of the backup's directory. It must be legal as a topic's name. The default
   *     is the current time in UTC.
   */
  record CreateBackupRequest(@Nullable String name) {}

  /**
   * A backup that is complete and safely on disk.
   *
   * @param location Its directory, on the server.
   * @param sizeBytes The size of its files, including those shared through hard links.
   */
  record BackupResponse(String name, String location, long sizeBytes) {}

  /**
   * Make a backup. Writes a data directory under {@code sluice.storage.backup-dir}, which must be
   * set. It has everything that was acknowledged before this request. Writes go on meanwhile. One
   * backup is made at a time.
   */
  @PostMapping(path = "/v1/backups", produces = APPLICATION_JSON_VALUE)
  @Tag(name = "Backups")
  @ResponseStatus(HttpStatus.CREATED)
  @Needs(value = ADMIN, on = Needs.ALL)
  @Refuses({BACKUPS_DISABLED, BACKUP_EXISTS, OVERLOADED, DISK_FULL})
  CompletableFuture<BackupResponse> createBackup(@RequestBody CreateBackupRequest request) {
    String name = request.name();
    return backups
        .create(name == null ? null : Names.check("name", name))
        .thenApply(
            backup -> new BackupResponse(backup.name(), backup.location(), backup.sizeBytes()));
  }

  /**
   * Who sent a request.
   *
   * @param name The key's name or the token's subject. Null if there are no keys.
   * @param grants What it may do, such as {@code produce:orders-*}.
   */
  @Schema(name = "Caller")
  record CallerResponse(@Nullable String name, List<String> grants) {}

  /** Describe the caller. Checks a key or a token, and shows its grants. */
  @GetMapping(path = "/v1/caller", produces = APPLICATION_JSON_VALUE)
  @Tag(name = "Access")
  @Needs({})
  CallerResponse getCaller(Caller caller) {
    return new CallerResponse(caller.name(), caller.grants());
  }
}
