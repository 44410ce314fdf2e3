package dev.sluice.api.http.v1.admin;

import static dev.sluice.engine.ErrorCode.BACKUPS_DISABLED;
import static dev.sluice.engine.ErrorCode.BACKUP_EXISTS;
import static dev.sluice.engine.ErrorCode.DISK_FULL;
import static dev.sluice.engine.ErrorCode.OVERLOADED;
import static dev.sluice.security.Right.ADMIN;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.engine.Backups;
import dev.sluice.engine.Names;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "Backups")
final class BackupsController {
  private final Backups backups;

  BackupsController(Backups backups) {
    this.backups = backups;
  }

  /**
   * A backup to make.
   *
   * @param name The name of its directory, under the rule for topics. The default is the time in
   *     UTC.
   */
  record CreateBackupRequest(@Nullable String name) {}

  /**
   * A backup that is whole and synced.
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
}
