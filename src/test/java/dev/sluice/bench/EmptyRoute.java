package dev.sluice.bench;

import dev.sluice.security.Needs;
import io.swagger.v3.oas.annotations.Hidden;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/**
 * The least that a Spring MVC route can do. {@link BenchServer} puts this class beside the jar. The
 * condition keeps it out of servers that tests start from this classpath.
 */
@Hidden
@RestController
@ConditionalOnProperty(EmptyRoute.SWITCH)
final class EmptyRoute {
  static final String SWITCH = "bench.empty-route";
  static final String PATH = "/bench/empty";

  /** A route that does not take the request would have its body refused. */
  @PostMapping(PATH)
  @Needs({})
  void answer(HttpServletRequest request, HttpServletResponse response) {
    response.setStatus(HttpServletResponse.SC_OK);
  }
}
