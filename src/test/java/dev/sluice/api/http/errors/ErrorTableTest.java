package dev.sluice.api.http.errors;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.engine.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the table of errors in docs/api.md against the catalogue. */
class ErrorTableTest {
  private static final Pattern ROW = Pattern.compile("(?m)^\\| (\\d{3}[, \\d]*) \\| (.+?) \\|");

  @Test
  void theTableHasEveryCodeOnceWithItsStatusAndNoOther() throws IOException {
    String page = Files.readString(Path.of("docs", "api.md"));
    var documented = new ArrayList<String>();
    for (MatchResult row : ROW.matcher(page.split("\n## Errors\n", -1)[1]).results().toList()) {
      // A row has one status for all its codes, or one for each.
      String[] statuses = row.group(1).split(", ", -1);
      String[] codes = row.group(2).split(", ", -1);
      for (int i = 0; i < codes.length; i++) {
        documented.add(statuses[statuses.length == 1 ? 0 : i] + " " + codes[i]);
      }
    }

    assertThat(documented)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(ErrorCode.values())
                .map(code -> ErrorStatuses.of(code) + " `" + code.code() + "`")
                .toList());
  }
}
