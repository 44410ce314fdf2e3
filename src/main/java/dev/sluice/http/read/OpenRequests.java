package dev.sluice.http.read;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.stereotype.Component;

/** Ends the waiting requests and the streams at shutdown, before Tomcat starts to wait for them. */
@Component
public final class OpenRequests implements ApplicationListener<ContextClosedEvent> {
  /** What Tomcat holds for a request and its connection, nearly all of it buffers. */
  private static final long BYTES_EACH = 60 * 1024;

  private static final long BYTES_EACH_WITH_TLS = 130 * 1024;

  /** More than a server with no load needs. */
  private static final long BASE_BYTES = 64 << 20;

  private final long heapShare =
      Math.max(4 << 20, (Runtime.getRuntime().maxMemory() - BASE_BYTES) / 3 * 2);
  private final ApplicationContext context;
  private final Container container;
  private final Set<OpenRequest> open = ConcurrentHashMap.newKeySet();
  private volatile boolean closing;

  OpenRequests(ApplicationContext context, Container container) {
    this.context = context;
    this.container = container;
  }

  /** Whether the heap has room for one more. Each request thread may overshoot by one. */
  boolean hasRoomFor(HttpServletRequest request) {
    return open.size() < heapShare / (request.isSecure() ? BYTES_EACH_WITH_TLS : BYTES_EACH);
  }

  void requireRoomFor(HttpServletRequest request) {
    if (!hasRoomFor(request)) {
      throw full();
    }
  }

  SluiceException full() {
    return ErrorCode.OVERLOADED.because(
        ("%s polls, reads and streams are waiting, which is all that the heap holds. Try again"
                + " shortly, poll with waitMs 0, or give Sluice more heap.")
            .formatted(open.size()));
  }

  public void add(OpenRequest request) {
    request.listen();
    open.add(request);
    if (closing) {
      request.shutDown();
    }
  }

  public void remove(OpenRequest request) {
    open.remove(request);
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      closing = true;
      // Not on this thread: one that is sending its answer to a slow client holds its lock.
      open.forEach(request -> container.execute(request::shutDown));
    }
  }
}
