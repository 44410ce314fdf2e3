package dev.sluice.http.v2;

import dev.sluice.engine.ConsumerOptions.Dialect;
import dev.sluice.engine.SluiceException;
import dev.sluice.http.error.ErrorForm;
import jakarta.servlet.http.HttpServletRequest;
import java.util.LinkedHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Words the errors of the protocol's paths, also of those that fail before a route is found. */
@Component
@WhenServed
final class V2Errors implements ErrorForm {
  private static final String DIALECT = V2Errors.class.getName() + ".dialect";
  private static final Pattern PATHS =
      Pattern.compile("/((topics|consumers|brokers|admin|healthy|ready|_health|status)([/;].*)?)?");

  private final RestV2Options options;

  V2Errors(RestV2Options options) {
    this.options = options;
  }

  /** Has the rest of a request's errors follow its instance rather than the setting. */
  static void speak(Dialect dialect, HttpServletRequest request) {
    request.setAttribute(DIALECT, dialect);
  }

  @Override
  public @Nullable Answer answer(HttpServletRequest request, SluiceException refusal) {
    String uri = request.getRequestURI(); // Null if Tomcat could not parse the request line.
    String context = request.getContextPath();
    if (uri == null
        || !uri.startsWith(context)
        || !PATHS.matcher(uri.substring(context.length())).matches()) {
      return null;
    }
    Dialect dialect =
        request.getAttribute(DIALECT) instanceof Dialect own ? own : options.dialect();
    int code = Codes.of(refusal);
    if (dialect == Dialect.STRIMZI) {
      code = Codes.statusOf(code);
    }
    var document = new LinkedHashMap<String, Object>();
    document.put("error_code", code);
    document.put("message", Codes.messageOf(refusal));
    return new Answer(Codes.statusOf(code), Negotiation.GENERIC_TYPE, document);
  }
}
