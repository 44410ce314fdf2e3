package dev.sluice.api.http.tomcat;

import dev.sluice.engine.Limits;
import dev.sluice.security.Caller;
import jakarta.servlet.ServletException;
import java.io.IOException;
import org.apache.catalina.AccessLog;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.springframework.http.MediaType;

/**
 * Charges a caller for the bytes that were not known when its request came in: what was read of a
 * chunked or oversized body, and the response. Tomcat counts both anyway, and tells an access log
 * when any request has ended.
 */
final class ByteQuotaValve extends ValveBase implements AccessLog {
  private final Limits limits;

  ByteQuotaValve(Limits limits) {
    super(/* asyncSupported= */ true);
    this.limits = limits;
  }

  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    getNext().invoke(request, response);
  }

  @Override
  public void log(Request request, Response response, long nanos) {
    Caller caller = Caller.of(request);
    if (Caller.declaredBodyBytes(request, limits) == 0) {
      caller.chargeBytes(request.getCoyoteRequest().getBytesRead());
    }
    // A stream charges its bytes as it sends them.
    if (!MediaType.TEXT_EVENT_STREAM_VALUE.equals(response.getContentType())) {
      caller.chargeBytes(response.getBytesWritten(/* flush= */ false));
    }
  }

  @Override
  public void setRequestAttributesEnabled(boolean enabled) {}

  @Override
  public boolean getRequestAttributesEnabled() {
    return false;
  }
}
