package dev.sluice.api.http.restproxy;

import dev.sluice.security.Needs;
import java.io.IOException;
import java.io.InputStream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import tools.jackson.databind.json.JsonMapper;

/**
 * The protocol's OpenAPI document. It is written down rather than derived from the handlers, since
 * the protocol is fixed elsewhere and they take no part in Spring's negotiation.
 */
@RestController
@ConditionalOnRestProxy
final class RestProxyOpenApiController {
  static final String PATH = "/v3/api-docs/rest-v2";

  @GetMapping(path = PATH, produces = MediaType.APPLICATION_JSON_VALUE)
  @Needs({})
  byte[] document() throws IOException {
    var options = new LoaderOptions();
    options.setMaxAliasesForCollections(Integer.MAX_VALUE); // The file is our own.
    try (InputStream yaml = new ClassPathResource("openapi.yaml", getClass()).getInputStream()) {
      return JsonMapper.shared()
          .writerWithDefaultPrettyPrinter()
          .writeValueAsBytes(new Yaml(new SafeConstructor(options)).load(yaml));
    }
  }
}
