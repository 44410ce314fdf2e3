package dev.sluice.api.http.openapi.generator;

import io.swagger.v3.oas.models.Operation;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.customizers.OperationCustomizer;
import org.springdoc.core.providers.SpringDocJavadocProvider;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.util.HtmlUtils;

/**
 * Gives springdoc the Javadoc of handlers and records as Markdown. A handler's first sentence is
 * its operation's summary, and the rest is its description.
 */
final class OpenApiJavadocProvider extends SpringDocJavadocProvider implements OperationCustomizer {
  @Override
  public String getClassJavadoc(Class<?> type) {
    return markdown(super.getClassJavadoc(type));
  }

  @Override
  public Map<String, String> getRecordClassParamJavadoc(Class<?> type) {
    var components = new HashMap<>(super.getRecordClassParamJavadoc(type));
    components.replaceAll((name, html) -> markdown(html));
    return components;
  }

  @Override
  public @Nullable String getParamJavadoc(Method method, String name) {
    String html = super.getParamJavadoc(method, name);
    return html == null ? null : markdown(html);
  }

  @Override
  public Operation customize(Operation operation, HandlerMethod handler) {
    String[] parts =
        markdown(getMethodJavadocDescription(handler.getMethod())).split("\\.(\\s+|$)", 2);
    return operation
        .summary(parts[0])
        .description(parts.length == 2 && !parts[1].isEmpty() ? parts[1] : null);
  }

  private static String markdown(String html) {
    String unwrapped = html.strip().replaceAll("\\s+", " ").replace(" <p>", "\n\n");
    return HtmlUtils.htmlUnescape(unwrapped.replaceAll("<code> ?|</code>", "`"));
  }
}
