package dev.sluice.api.http.async;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sluice.api.http.errors.ErrorResponder;
import dev.sluice.api.http.tomcat.TomcatAccess;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.concurrent.WorkerPool;
import dev.sluice.memory.ConnectionFootprint;
import dev.sluice.memory.MemoryPool;
import dev.sluice.memory.MemoryPurpose;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerInterceptor;

/**
 * The registry of every open {@link AsyncRequest}. It admits requests while the pool has room,
 * checks each once a second on its timer thread, and ends the long waits at shutdown, before Tomcat
 * starts to wait for them.
 */
@Component
public final class AsyncRequestRegistry
    implements HandlerInterceptor,
        ApplicationListener<ContextClosedEvent>,
        MeterBinder,
        AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AsyncRequestRegistry.class);
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

  /** So many writes may wait for the engine however full the pool is, and twice as many reads. */
  private static final int ALWAYS_ADMITTED = 100;

  final ErrorResponder problems;
  final MemoryPool pool;

  private final ApplicationContext context;
  private final TomcatAccess tomcat;

  private final Set<AsyncRequest> open = ConcurrentHashMap.newKeySet();

  private final AtomicInteger longWaits = new AtomicInteger();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(WorkerPool.daemonThreads("requests"));
  private volatile boolean closing;

  AsyncRequestRegistry(
      ApplicationContext context, TomcatAccess tomcat, ErrorResponder problems, MemoryPool pool) {
    this.context = context;
    this.tomcat = tomcat;
    this.problems = problems;
    this.pool = pool;
    long interval = CHECK_INTERVAL.toMillis();
    var unused = timer.scheduleWithFixedDelay(this::checkAll, interval, interval, MILLISECONDS);
  }

  /** Runs a task on a request thread. */
  public void execute(Runnable task) {
    tomcat.execute(task);
  }

  public boolean isShuttingDown() {
    return closing;
  }

  public boolean hasRoomToWait(HttpServletRequest request) {
    ConnectionFootprint each = ConnectionFootprint.of(request.isSecure());
    return longWaits.get() < pool.maxWaiting(each)
        && pool.hasRoom(MemoryPurpose.WAITING, each.requestBytes());
  }

  public SluiceException noRoomToWait() {
    return ErrorCode.OVERLOADED.because(
        ("%s polls, reads and streams are waiting, and the heap has room for no more. Try again"
                + " shortly, poll with waitMs 0, or give Sluice more heap.")
            .formatted(longWaits.get()));
  }

  /** Admits a new request, and throws the failure that a request was dispatched again with. */
  @Override
  public boolean preHandle(
      HttpServletRequest request, HttpServletResponse response, Object handler) {
    if (request.getDispatcherType() == DispatcherType.REQUEST) {
      admit(request);
    } else if (request.getAttribute(AsyncRequest.FAILURE) instanceof SluiceException refusal) {
      request.removeAttribute(AsyncRequest.FAILURE);
      throw refusal;
    }
    return true;
  }

  /** Refuses a request that would have no memory to wait in, before the engine acts on it. */
  private void admit(HttpServletRequest request) {
    boolean reads = request.getMethod().equals("GET");
    // Reads are refused last, with connections.
    MemoryPurpose use = reads ? MemoryPurpose.CONNECTIONS : MemoryPurpose.REQUESTS;
    if (!pool.hasRoom(use, ConnectionFootprint.of(request.isSecure()).requestBytes())
        && open.size() - longWaits.get() >= (reads ? 2 : 1) * ALWAYS_ADMITTED) {
      throw ErrorCode.OVERLOADED.because(
          "Too many requests are under way, and the heap has room for no more. Try again shortly.");
    }
  }

  void add(AsyncRequest request) {
    open.add(request);
    if (request.isLongWait()) {
      longWaits.incrementAndGet();
      if (closing) {
        tomcat.execute(request::shutDown);
      }
    }
  }

  void remove(AsyncRequest request) {
    if (open.remove(request) && request.isLongWait()) {
      longWaits.decrementAndGet();
    }
  }

  @Override
  public void bindTo(MeterRegistry meters) {
    Gauge.builder("sluice.waiting.requests", longWaits::get)
        .description("Waiting polls and reads, open streams, and requests passed to a replica")
        .register(meters);
    Gauge.builder("sluice.pending.requests", () -> Math.max(0, open.size() - longWaits.get()))
        .description("Other requests that wait for the engine, for memory or for their own body")
        .register(meters);
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      closing = true;
      open.stream()
          .filter(AsyncRequest::isLongWait)
          .forEach(request -> tomcat.execute(request::shutDown));
    }
  }

  @Override
  public void close() {
    timer.shutdown();
  }

  private void checkAll() {
    long now = System.nanoTime();
    for (AsyncRequest request : open) {
      try {
        if (now - request.openedNanos >= CHECK_INTERVAL.toNanos()) {
          request.checkIfOpen();
        }
      } catch (RuntimeException e) {
        LOG.error("Checking an open request failed", e);
      }
    }
  }
}
