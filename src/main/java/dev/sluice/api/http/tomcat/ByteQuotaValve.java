package dev.sluice.api.http.tomcat;

import dev.sluice.engine.Limits;
import dev.sluice.security.Caller;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import org.apache.catalina.AccessLog;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.springframework.http.MediaType;

/**
 * Charges a caller for the bytes that were not known when its request came in: what was read of a
 * chunked or oversized body, and the answer. Tomcat counts both anyway, and tells an access log
 * when any request has ended.
 */
public final class ByteQuotaValve extends ValveBase implements AccessLog {
  private final Limits limits;

  public ByteQuotaValve(Limits limits) {
    super(/* asyncSupported= */ true);
    this.limits = limits;
  }

  /** What a request pays on arrival. A body above the limit is refused, and may never be sent. */
  public static long declaredBodyBytes(HttpServletRequest request, Limits limits) {
    long declared = request.getContentLengthLong();
    return declared > 0 && declared <= limits.requestSize() ? declared : 0;
  }

  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    getNext().invoke(request, response);
  }

  @Override
  public void log(Request request, Response response, long nanos) {
    if (request.getAttribute(Caller.ATTRIBUTE) instanceof Caller caller) {
      if (declaredBodyBytes(request, limits) == 0) {
        caller.quota.charge(request.getCoyoteRequest().getBytesRead());
      }
      if (!MediaType.TEXT_EVENT_STREAM_VALUE.equals(response.getContentType())) {
        caller.quota.charge(response.getBytesWritten(/* flush= */ false));
      }
    }
  }

  @Override
  public void setRequestAttributesEnabled(boolean enabled) {}

  @Override
  public boolean getRequestAttributesEnabled() {
    return false;
  }
}
