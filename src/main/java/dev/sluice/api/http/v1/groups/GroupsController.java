package dev.sluice.api.http.v1.groups;

import static dev.sluice.engine.ErrorCode.GROUP_ACTIVE;
import static dev.sluice.engine.ErrorCode.GROUP_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.LIMIT_EXCEEDED;
import static dev.sluice.engine.ErrorCode.OFFSET_OUT_OF_RANGE;
import static dev.sluice.engine.ErrorCode.PARTITION_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.TOPIC_NOT_FOUND;
import static dev.sluice.security.Right.GROUP;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.api.http.openapi.BodyExample;
import dev.sluice.api.http.openapi.Refuses;
import dev.sluice.api.http.request.Paging;
import dev.sluice.api.http.v1.consumers.OffsetJson;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Names;
import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/v1/groups")
@Tag(name = "Groups")
final class GroupsController {
  private final Groups groups;

  GroupsController(Groups groups) {
    this.groups = groups;
  }

  @Schema(description = "The offsets that were stored, or that a dry run would store.")
  record ResetOffsetsResponse(List<OffsetJson> offsets) {}

  @GetMapping(produces = APPLICATION_JSON_VALUE)
  @Operation(summary = "List groups", description = "Sorted by name, a page at a time.")
  @Needs({})
  CompletableFuture<GroupList> listGroups(
      @RequestParam(required = false) @Nullable String limit,
      @RequestParam(required = false) @Nullable String after,
      Caller caller) {
    return caller.restrict(groups).list(after, Paging.limit(limit)).thenApply(GroupList::of);
  }

  @GetMapping(path = "/{group}", produces = APPLICATION_JSON_VALUE)
  @Operation(
      summary = "Describe a group",
      description = "Its members, and the committed offset, lag and owner of each partition.")
  @Refuses(GROUP_NOT_FOUND)
  @Needs(value = GROUP, on = "group")
  CompletableFuture<GroupResponse> getGroup(@PathVariable String group, Caller caller) {
    return caller
        .restrict(groups)
        .describe(Names.check("group", group))
        .thenApply(GroupResponse::of);
  }

  @PutMapping(path = "/{group}/offsets", produces = APPLICATION_JSON_VALUE)
  @Operation(
      summary = "Reset a group's offsets",
      description = "Creates the group if need be. Delete its consumers first.")
  @BodyExample(
      name = "earliest",
      summary = "Read a topic again",
      json = "{\"topic\": \"orders\", \"to\": \"earliest\"}")
  @BodyExample(
      name = "time",
      summary = "See where a time would lead",
      json = "{\"topic\": \"orders\", \"time\": \"2026-01-01T00:00:00Z\", \"dryRun\": true}")
  @BodyExample(
      name = "offsets",
      summary = "One partition to an offset",
      json = "{\"offsets\": [{\"topic\": \"orders\", \"partition\": 0, \"offset\": 0}]}")
  @Refuses({
    TOPIC_NOT_FOUND,
    PARTITION_NOT_FOUND,
    GROUP_ACTIVE,
    OFFSET_OUT_OF_RANGE,
    LIMIT_EXCEEDED
  })
  @Needs(value = GROUP, on = "group")
  CompletableFuture<ResetOffsetsResponse> resetOffsets(
      @PathVariable String group, @RequestBody ResetOffsetsRequest request, Caller caller) {
    boolean dryRun = Boolean.TRUE.equals(request.dryRun());
    return caller
        .restrict(groups)
        .reset(Names.check("group", group), request.toReset(), dryRun)
        .thenApply(offsets -> new ResetOffsetsResponse(OffsetJson.of(offsets)));
  }

  @DeleteMapping("/{group}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  @Operation(
      summary = "Delete a group",
      description = "Its committed offsets go with it. Delete its consumers first.")
  @Refuses({GROUP_NOT_FOUND, GROUP_ACTIVE})
  @Needs(value = GROUP, on = "group")
  CompletableFuture<Void> deleteGroup(@PathVariable String group, Caller caller) {
    return caller.restrict(groups).delete(Names.check("group", group));
  }
}
