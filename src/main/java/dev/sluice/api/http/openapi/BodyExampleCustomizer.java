package dev.sluice.api.http.openapi;

import static java.util.Objects.requireNonNull;
import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.swagger.v3.core.util.Json31;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.examples.Example;
import org.springdoc.core.customizers.OperationCustomizer;
import org.springframework.stereotype.Component;
import org.springframework.web.method.HandlerMethod;

/** Adds each {@link BodyExample} to its operation. */
@Component
final class BodyExampleCustomizer implements OperationCustomizer {
  @Override
  public Operation customize(Operation operation, HandlerMethod handler) {
    for (BodyExample example : handler.getMethod().getAnnotationsByType(BodyExample.class)) {
      requireNonNull(operation.getRequestBody().getContent().get(APPLICATION_JSON_VALUE))
          .addExamples(
              example.name(), new Example().summary(example.summary()).value(parse(example)));
    }
    return operation;
  }

  private static Object parse(BodyExample example) {
    try {
      return Json31.mapper().readTree(example.json());
    } catch (JsonProcessingException e) {
      throw new IllegalStateException("The example '" + example.name() + "' is not JSON", e);
    }
  }
}
