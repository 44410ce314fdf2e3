package dev.sluice.api.http.v1.admin;

import static dev.sluice.engine.ErrorCode.BACKUPS_DISABLED;
import static dev.sluice.engine.ErrorCode.BACKUP_EXISTS;
import static dev.sluice.engine.ErrorCode.DISK_FULL;
import static dev.sluice.engine.ErrorCode.OVERLOADED;
import static dev.sluice.security.Right.ADMIN;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.api.http.openapi.BodyExample;
import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.engine.Backups;
import dev.sluice.engine.Names;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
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

  @Schema(description = "A backup to make.")
  record CreateBackupRequest(
      @Schema(
              description =
                  "The name of its directory, under the rule for topics. The default is the time in UTC.")
          @Nullable String name) {}

  @Schema(description = "A backup that is whole and synced.")
  record BackupResponse(
      String name,
      @Schema(description = "Its directory, on the server.") String location,
      @Schema(description = "The size of its files, including those shared through hard links.")
          long sizeBytes) {}

  @PostMapping(path = "/v1/backups", produces = APPLICATION_JSON_VALUE)
  @ResponseStatus(HttpStatus.CREATED)
  @Operation(
      summary = "Make a backup",
      description =
          "Writes a data directory under `sluice.storage.backup-dir`, which must be set. It has"
              + " everything that was acknowledged before this request. Writes go on meanwhile."
              + " One backup is made at a time.")
  @BodyExample(name = "timed", summary = "Named after the time", json = "{}")
  @BodyExample(name = "named", summary = "With a name", json = "{\"name\": \"before-upgrade\"}")
  @Refuses({BACKUPS_DISABLED, BACKUP_EXISTS, OVERLOADED, DISK_FULL})
  @Needs(value = ADMIN, on = Needs.ALL)
  CompletableFuture<BackupResponse> createBackup(@RequestBody CreateBackupRequest request) {
    String name = request.name();
    return backups
        .create(name == null ? null : Names.check("name", name))
        .thenApply(
            backup -> new BackupResponse(backup.name(), backup.location(), backup.sizeBytes()));
  }
}
