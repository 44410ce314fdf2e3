package dev.sluice.testkit.client;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** JSON as tests write it: a format string in which {@code '} stands for {@code "}. */
public final class TestJson {
  private TestJson() {}

  public static String text(String template, Object... arguments) {
    String json = template.replace('\'', '"');
    return arguments.length == 0 ? json : json.formatted(arguments);
  }

  public static JsonNode tree(String template, Object... arguments) {
    return JsonMapper.shared().readTree(text(template, arguments));
  }
}
