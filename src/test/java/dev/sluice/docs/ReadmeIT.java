package dev.sluice.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestResponse;
import dev.sluice.testkit.process.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Sends the README's curl requests to the jar. It reads the little of shell and curl that they use,
 * so that it needs neither, and fails on a line that goes beyond that.
 */
class ReadmeIT {
  private static final Pattern ASSIGNMENT =
      Pattern.compile("(\\w+)=\\$\\((.*)\\)(?:; echo \"\\$\\1\")?");
  private static final Pattern CUT = Pattern.compile("(.*) \\| cut -d'\"' -f(\\d)");
  private static final Pattern SUFFIX = Pattern.compile("echo \"\\$\\{(\\w+)##\\*(\\w+)}\"");
  private static final Pattern CURL =
      Pattern.compile("curl -s localhost:8080(\\S+)(?: +-d '((?:[^']|'\\$\\w+')*)')?");

  private final Map<String, String> variables = new HashMap<>();
  private final List<TestResponse> replies = new ArrayList<>();

  @TempDir Path folder;

  @Test
  void theRequestsLeadFromATopicToACommit() throws IOException {
    List<String> commands =
        Files.readString(Path.of("README.md"))
            .replace("\\\n", "")
            .lines()
            .filter(line -> line.matches("(curl |[A-Z]+=).*"))
            .toList();

    try (var server = new ServerProcess(folder).start()) {
      commands.forEach(line -> run(server.client(), line));

      assertThat(replies).flatMap(reply -> reply.strings("records", "key")).containsExactly("ada");
      server
          .client()
          .get("/v1/groups/billing")
          .has("/lag", "0")
          .has("/members/0/id", "'%s'", variables.get("ID"));
    }
  }

  /** Returns what the command prints. */
  private String run(TestClient http, String command) {
    Matcher assignment = ASSIGNMENT.matcher(command);
    if (assignment.matches()) {
      variables.put(assignment.group(1), run(http, assignment.group(2)));
      return "";
    }
    Matcher cut = CUT.matcher(command);
    if (cut.matches()) {
      return run(http, cut.group(1)).split("\"", -1)[Integer.parseInt(cut.group(2)) - 1];
    }
    Matcher suffix = SUFFIX.matcher(command);
    if (suffix.matches()) {
      return variables.get(suffix.group(1)).replaceFirst(".*" + suffix.group(2), "");
    }
    TestResponse reply = curl(http, command);
    replies.add(reply);
    return reply.text();
  }

  private String expand(String text, String variable) {
    return Pattern.compile(variable).matcher(text).replaceAll(name -> variables.get(name.group(1)));
  }

  private TestResponse curl(TestClient http, String command) {
    Matcher curl = CURL.matcher(command);
    assertThat(curl.matches()).as("This test can read: %s", command).isTrue();
    String path = expand(curl.group(1), "\\$(\\w+)");
    TestResponse reply =
        curl.group(2) == null
            ? http.get(path)
            : http.postBytes(
                path,
                expand(curl.group(2), "'\\$(\\w+)'").getBytes(UTF_8),
                "Content-Type",
                "application/x-www-form-urlencoded");
    assertThat(reply.status()).as(reply::toString).isBetween(200, 299);
    return reply;
  }
}
