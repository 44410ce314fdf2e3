package dev.sluice.testkit;

import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A route whose author forgot its rule. Only the server of {@link SecuredTestBase} has it. */
@RestController
@ConditionalOnProperty(RouteWithoutRule.SWITCH)
public final class RouteWithoutRule {
  static final String SWITCH = "test.unruled-route";
  public static final String PATH = "/unruled";

  @GetMapping(PATH)
  String answer() {
    return "reached";
  }
}
