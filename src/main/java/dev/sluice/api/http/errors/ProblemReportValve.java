package dev.sluice.api.http.errors;

import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;

import dev.sluice.engine.SluiceException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ErrorReportValve;
import org.apache.coyote.ActionCode;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Stands in for Tomcat's HTML error page, for the failures that never reach Spring MVC. */
final class ProblemReportValve extends ErrorReportValve {
  private final ErrorResponder problems;

  ProblemReportValve(ErrorResponder problems) {
    this.problems = problems;
  }

  @Override
  protected void report(Request request, Response response, @Nullable Throwable failure) {
    int status = response.getStatus();
    if (status < 400 || response.getContentWritten() > 0 || !response.setErrorReported()) {
      return;
    }
    var canWrite = new AtomicBoolean();
    response.getCoyoteResponse().action(ActionCode.IS_IO_ALLOWED, canWrite);
    if (canWrite.get()) {
      problems.write(
          request,
          response,
          status == 500 && failure != null ? failure : refusal(request, response, failure));
    }
  }

  private static SluiceException refusal(
      Request request, Response response, @Nullable Throwable failure) {
    if (response.getStatus() == Response.SC_REQUEST_TIMEOUT) {
      return INVALID_REQUEST.because(
          "The body stalled or came too slowly. Check its Content-Length or its chunks, and send it again. The limits are under sluice.connections.");
    }
    // Tomcat tells these causes apart only in its messages.
    String cause = String.valueOf(failure == null ? response.getMessage() : failure.getMessage());
    if (cause.contains("header is too large")) {
      return INVALID_REQUEST.because(
          "The URL and headers are too large. Shorten them, or raise"
              + " server.max-http-request-header-size.");
    }
    if (cause.startsWith("Invalid URI")) {
      return INVALID_REQUEST.because(
          "The path has an encoded slash, a broken percent escape or another character that no name"
              + " or id has. Names use only letters, digits, '.', '_' and '-'.");
    }
    return FrameworkRefusals.ofStatus(
        response.getStatus(), response.getHeader(HttpHeaders.ALLOW), request);
  }
}
