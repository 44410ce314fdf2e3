package dev.sluice;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.behaviour.Client;
import dev.sluice.behaviour.Reply;
import dev.sluice.behaviour.ServerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
  private static final Pattern CAPTURE =
      Pattern.compile("(\\w+)=\\$\\((.*) \\| cut -d'\"' -f(\\d)\\)");
  private static final Pattern CURL =
      Pattern.compile("curl -s localhost:8080(\\S+)(?: +-d '([^']*)')?");

  private final Map<String, String> variables = new HashMap<>();

  @TempDir Path folder;

  @Test
  void theRequestsLeadFromATopicToACommit() throws IOException {
    List<String> commands =
        Files.readString(Path.of("README.md"))
            .replace("\\\n", "")
            .lines()
            .filter(line -> line.contains("curl -"))
            .toList();

    try (var server = new ServerProcess(folder).start()) {
      List<Reply> replies = commands.stream().map(line -> run(server.client(), line)).toList();

      assertThat(replies).flatMap(reply -> reply.strings("records", "key")).containsExactly("ada");
      server
          .client()
          .get("/v1/groups/billing")
          .has("/lag", "0")
          .has("/members/0/id", "'%s'", variables.get("ID"));
    }
  }

  private Reply run(Client http, String line) {
    Matcher capture = CAPTURE.matcher(line);
    if (!capture.matches()) {
      return curl(http, line);
    }
    Reply reply = curl(http, capture.group(2));
    int field = Integer.parseInt(capture.group(3));
    variables.put(capture.group(1), reply.text().split("\"", -1)[field - 1]);
    return reply;
  }

  private Reply curl(Client http, String command) {
    Matcher curl = CURL.matcher(command);
    assertThat(curl.matches()).as("This test can read: %s", command).isTrue();
    String path =
        Pattern.compile("\\$(\\w+)")
            .matcher(curl.group(1))
            .replaceAll(name -> variables.get(name.group(1)));
    Reply reply =
        curl.group(2) == null
            ? http.get(path)
            : http.postBytes(
                path,
                curl.group(2).getBytes(UTF_8),
                "Content-Type",
                "application/x-www-form-urlencoded");
    assertThat(reply.status()).as(reply::toString).isBetween(200, 299);
    return reply;
  }
}
