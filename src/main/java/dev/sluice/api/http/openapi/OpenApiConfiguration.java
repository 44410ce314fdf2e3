package dev.sluice.api.http.openapi;

import dev.sluice.security.Caller;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.servers.Server;
import java.util.List;
import org.springdoc.core.utils.SpringDocUtils;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.PropertySource;

/** Sets springdoc up. */
@Configuration(proxyBeanMethods = false)
@PropertySource("classpath:dev/sluice/api/http/openapi.properties")
class OpenApiConfiguration {
  /** Unless this bean names a server, springdoc puts in the URL of each request. */
  @Bean
  OpenAPI openApi() {
    SpringDocUtils.getConfig().addRequestWrapperToIgnore(Caller.class);
    return new OpenAPI()
        .servers(List.of(new Server().url("/").description("The server that gave this document")));
  }
}
