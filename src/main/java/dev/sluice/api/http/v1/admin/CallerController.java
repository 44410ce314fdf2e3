package dev.sluice.api.http.v1.admin;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "Access")
final class CallerController {
  @Schema(name = "Caller", description = "Who sent a request.")
  record CallerResponse(
      @Schema(description = "The key's name or the token's subject. Null if there are no keys.")
          @Nullable String name,
      @Schema(description = "What it may do, such as `produce:orders-*`.") List<String> grants) {}

  @GetMapping(path = "/v1/caller", produces = APPLICATION_JSON_VALUE)
  @Needs({})
  @Operation(
      summary = "Describe the caller",
      description = "Checks a key or a token, and shows its grants.")
  CallerResponse getCaller(Caller caller) {
    return new CallerResponse(caller.name(), caller.grants());
  }
}
