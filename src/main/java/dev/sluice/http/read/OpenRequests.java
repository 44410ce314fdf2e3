package dev.sluice.http.read;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import dev.sluice.memory.Footprint;
import dev.sluice.memory.MemoryPool;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.stereotype.Component;

/**
 * The waiting requests and the streams. It keeps them within the heap, and ends them at shutdown,
 * before Tomcat starts to wait for them.
 */
@Component
public final class OpenRequests implements ApplicationListener<ContextClosedEvent>, MeterBinder {
  private final ApplicationContext context;
  private final Container container;
  private final MemoryPool heap;
  private final Set<OpenRequest> open = ConcurrentHashMap.newKeySet();
  private volatile boolean closing;

  OpenRequests(ApplicationContext context, Container container, MemoryPool heap) {
    this.context = context;
    this.container = container;
    this.heap = heap;
  }

  boolean hasRoomFor(HttpServletRequest request) {
    Footprint each = Footprint.of(request.isSecure());
    return open.size() < heap.maxWaiting(each)
        && heap.hasRoom(MemoryPool.Use.WAITING, each.requestBytes());
  }

  void requireRoomFor(HttpServletRequest request) {
    if (!hasRoomFor(request)) {
      throw full();
    }
  }

  SluiceException full() {
    return ErrorCode.OVERLOADED.because(
        ("%s polls, reads and streams are waiting, and the heap has room for no more. Try again"
                + " shortly, poll with waitMs 0, or give Sluice more heap.")
            .formatted(open.size()));
  }

  public void add(OpenRequest request) {
    Container.slim(request.request());
    request.listen();
    heap.take(request.heapBytes);
    open.add(request);
    if (closing) {
      request.shutDown();
    }
  }

  public void remove(OpenRequest request) {
    if (open.remove(request)) {
      heap.giveBack(request.heapBytes);
    }
  }

  @Override
  public void bindTo(MeterRegistry meters) {
    Gauge.builder("sluice.waiting.requests", open::size)
        .description("Waiting polls and reads, open streams, and requests passed to a replica")
        .register(meters);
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
