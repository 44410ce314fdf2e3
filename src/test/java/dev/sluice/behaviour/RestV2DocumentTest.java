package dev.sluice.behaviour;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.SharedServerTestBase;
import dev.sluice.testkit.client.OpenApiExamples;
import dev.sluice.testkit.client.RestV2Client;
import dev.sluice.testkit.client.TestResponse;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The OpenAPI document of Kafka REST v2 is true, and the one that is committed. */
class RestV2DocumentTest extends SharedServerTestBase {
  private static final Path COMMITTED = Path.of("docs", "openapi-rest-v2.json");

  private final TestResponse served = http.get("/v3/api-docs/rest-v2").expect(200);
  private final OpenApiExamples api = new OpenApiExamples(served.json());

  @Test
  void theCommittedDocumentIsTheOneServed() throws IOException {
    OpenApiTest.assertCommitted(served, COMMITTED, getClass());
  }

  @Test
  void swaggerUiOffersBothDocumentsAndOpensTheNativeOne() {
    assertThat(http.get("/swagger-ui/swagger-initializer.js").expect(200).text())
        .containsSubsequence("\"../v3/api-docs\"", "\"../v3/api-docs/rest-v2\"");
  }

  @Test
  void everyExampleWorksFromTopToBottomAndEveryAnswerFitsItsSchema() {
    api.routes()
        .forEach(
            (id, route) -> {
              String target = named(route.target(""));
              if (id.equals("pollTopic")) { // As its description says.
                http.delete(target.substring(0, target.indexOf("/topics")) + "/subscription")
                    .expect(204);
              }
              for (OpenApiExamples.ExampleBody example : route.examples()) {
                if (example.schema() != null) {
                  api.assertFits(example.text(), example.schema());
                }
                TestResponse reply =
                    new RestV2Client(http)
                        .send(
                            route.method(),
                            target,
                            named(example.text()),
                            "Content-Type",
                            example.mediaType());
                JsonNode documented = route.operation().at("/responses/" + reply.status());
                assertThat(documented.isObject()).as("%s is documented", reply).isTrue();
                if (reply.status() != 204) {
                  JsonNode schema =
                      documented
                          .path("content")
                          .path(reply.header("Content-Type").orElseThrow())
                          .get("schema");
                  api.assertFits(reply.text(), schema);
                }
              }
            });
  }

  private String named(String text) {
    return text.replace("orders", topic).replace("billing", group);
  }
}
