package dev.sluice.api.http.openapi;

import dev.sluice.security.Caller;
import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.PathItem;
import io.swagger.v3.oas.models.Paths;
import io.swagger.v3.oas.models.info.Info;
import io.swagger.v3.oas.models.info.License;
import io.swagger.v3.oas.models.security.SecurityRequirement;
import io.swagger.v3.oas.models.security.SecurityScheme;
import io.swagger.v3.oas.models.servers.Server;
import io.swagger.v3.oas.models.tags.Tag;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springdoc.core.customizers.OpenApiCustomizer;
import org.springdoc.core.utils.SpringDocUtils;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.PropertySource;

/** The frame of the document: its introduction, and the order in which a newcomer needs it. */
@Configuration(proxyBeanMethods = false)
@PropertySource("classpath:dev/sluice/api/http/openapi.properties")
class OpenApiConfiguration {
  private static final String INTRODUCTION =
      """
      Topics, partitions and consumer groups over plain HTTP.

      If the server has keys, press **Authorize** first. Then try the examples in this order:

      1. **Create a topic** makes `orders`, with three partitions.
      2. **Write records** puts two records in it.
      3. **Create a consumer** joins the group `billing`. Copy the `id` from the answer.
      4. **Receive records** with that `id` polls them. Copy the `cursor` from the answer.
      5. **Commit offsets** with that `id`, and that cursor in place of `CURSOR`, stores how far the group has come.

      An offset that is committed, sought or returned as a position is the next one to read. \
      Durations end in `Ms`, a `timestamp` is in epoch milliseconds, and a `time` follows RFC 3339. \
      An unknown field or query parameter is refused by name. Every error is \
      `application/problem+json` with a stable `code`.
      """;

  /** Routes sort by their last segment, in this order. Others come first, by name. */
  private static final List<String> ROUTE_ORDER =
      List.of(
          "records",
          "raw",
          "stream",
          "poll",
          "commit",
          "seek",
          "heartbeat",
          "subscription",
          "assignment");

  @Bean
  OpenAPI openApi() {
    SpringDocUtils.getConfig().addRequestWrapperToIgnore(Caller.class);
    return new OpenAPI()
        .info(
            new Info()
                .title("Sluice")
                .version("1")
                .description(INTRODUCTION)
                .license(new License().name("Apache-2.0").identifier("Apache-2.0")))
        .servers(List.of(new Server().url("/").description("The server that gave this document")))
        .components(
            new Components()
                .addSecuritySchemes("bearer", scheme("bearer", "A key's secret, or a JWT."))
                .addSecuritySchemes("basic", scheme("basic", "A key's name and its secret.")))
        .security(
            List.of(
                new SecurityRequirement().addList("bearer"),
                new SecurityRequirement().addList("basic"),
                new SecurityRequirement())); // A server without keys.
  }

  @Bean
  OpenApiCustomizer frame() {
    return api -> {
      api.getComponents().addSchemas(ProblemSchema.NAME, ProblemSchema.create());
      api.getComponents().setSchemas(new TreeMap<>(api.getComponents().getSchemas()));
      api.setTags(
          List.of(
              tag("Topics", "Create, describe, change and delete topics."),
              tag("Produce", "Write records."),
              tag("Consumers", "Share a topic within a group, and keep track of what is done."),
              tag("Groups", "Watch a group's lag, and reset its offsets."),
              tag(
                  "Exactly once",
                  "Make a retry harmless, and commit together with what is written."),
              tag("Read", "Read or follow a topic without a consumer."),
              tag("Backups", "Copy everything while the server runs."),
              tag("Access", "See what a key may do."),
              tag("Cluster", "See what the server runs on.")));
      api.setPaths(inOrderOfUse(api.getPaths()));
    };
  }

  private static SecurityScheme scheme(String name, String description) {
    return new SecurityScheme()
        .type(SecurityScheme.Type.HTTP)
        .scheme(name)
        .description(description);
  }

  private static Tag tag(String name, String description) {
    return new Tag().name(name).description(description);
  }

  private static Paths inOrderOfUse(Map<String, PathItem> paths) {
    var sorted = new Paths();
    paths.keySet().stream()
        .sorted(Comparator.comparingInt(OpenApiConfiguration::rank).thenComparing(path -> path))
        .forEach(path -> sorted.addPathItem(path, paths.get(path)));
    return sorted;
  }

  private static int rank(String path) {
    return ROUTE_ORDER.indexOf(path.substring(path.lastIndexOf('/') + 1));
  }
}
