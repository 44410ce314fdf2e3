package dev.sluice.api.http.restproxy;

import dev.sluice.api.http.errors.ErrorFormat;
import dev.sluice.engine.SluiceException;
import jakarta.servlet.http.HttpServletRequest;
import java.util.LinkedHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Words the errors of the protocol's paths, also of those that fail before a route is found. */
@Component
@ConditionalOnRestProxy
final class RestProxyErrors implements ErrorFormat {
  private static final String DIALECT = RestProxyErrors.class.getName() + ".dialect";
  private static final Pattern PATHS =
      Pattern.compile("/((topics|consumers|brokers|admin|healthy|ready|_health|status)([/;].*)?)?");

  private final RestProxyOptions options;

  RestProxyErrors(RestProxyOptions options) {
    this.options = options;
  }

  /** Has the rest of a request's errors follow its instance rather than the setting. */
  static void useDialect(Dialect dialect, HttpServletRequest request) {
    request.setAttribute(DIALECT, dialect);
  }

  @Override
  public @Nullable ErrorDocument format(HttpServletRequest request, SluiceException refusal) {
    String uri = request.getRequestURI(); // Null if Tomcat could not parse the request line.
    String context = request.getContextPath();
    if (uri == null
        || !uri.startsWith(context)
        || !PATHS.matcher(uri.substring(context.length())).matches()) {
      return null;
    }
    Dialect dialect =
        request.getAttribute(DIALECT) instanceof Dialect own ? own : options.dialect();
    int code = RestProxyCodes.of(refusal);
    if (dialect == Dialect.STRIMZI) {
      code = RestProxyCodes.statusOf(code);
    }
    var document = new LinkedHashMap<String, Object>();
    document.put("error_code", code);
    document.put("message", RestProxyCodes.messageOf(refusal));
    return new ErrorDocument(RestProxyCodes.statusOf(code), KafkaMediaTypes.GENERIC_TYPE, document);
  }
}
