package dev.sluice.api.http.v1.admin;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.sluice.security.Caller;
import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Tag(name = "Access")
final class CallerController {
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
  @Needs({})
  CallerResponse getCaller(Caller caller) {
    return new CallerResponse(caller.name(), caller.grants());
  }
}
