package dev.sluice.api.http.async;

import dev.sluice.api.http.tomcat.TomcatAccess;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.memory.ConnectionFootprint;
import dev.sluice.memory.MemoryLease;
import dev.sluice.memory.MemoryPurpose;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;

/**
 * A request that has outlived its handler. Tomcat reuses a request's objects once it has ended, so
 * they are touched only under this object's lock, and only while {@link #isOpen}.
 */
public abstract class AsyncRequest implements AsyncListener {
  /** A failure that {@link #failInHandler} has left for the next pass through Spring MVC. */
  static final String FAILURE = AsyncRequest.class.getName() + ".failure";

  protected final AsyncRequestRegistry requests;

  /** When it went async, by {@link System#nanoTime}. */
  final long openedNanos = System.nanoTime();

  private final AsyncContext async;
  private final MemoryLease lease;
  private final long initialBytes;
  private boolean open = true;

  /** Call this on the handler's thread, and then {@link #open}. */
  protected AsyncRequest(AsyncRequestRegistry requests, HttpServletRequest request, long ownBytes) {
    this.requests = requests;
    lease = requests.pool.lease(MemoryPurpose.REQUESTS);
    initialBytes = ConnectionFootprint.of(request.isSecure()).requestBytes() + ownBytes;
    async = request.startAsync(); // TomcatAccess turns the async timeout off.
  }

  /**
   * Charges the request to the pool, and has {@link #start} called once the handler has returned.
   */
  public final void open() {

    lease.take(initialBytes);
    async.addListener(this);
    requests.add(this);
    TomcatAccess.afterHandler(request(), this::startIfOpen);
  }

  /** Begins the work, on the handler's thread and under the lock. */
  protected abstract void start();

  /** True for a long poll, a stream or a forward. A shutdown ends these, and lets others finish. */
  protected boolean isLongWait() {
    return false;
  }

  /** Called about once a second, from the second after it opened. */
  protected void checkPeriodically() {}

  /** Tells the client that the server is stopping, and ends the request. */
  protected void shutDown() {
    fail(Refusals.shuttingDown());
  }

  /** Gives back what the request holds. Called once, under the lock. */
  protected void release() {}

  /**
   * Called when the request has completed, failed or gone async again: after any second handler.
   */
  protected void afterLastUse() {}

  /** Charges the pool for more that the request has come to hold. */
  protected final synchronized void charge(long bytes) {
    if (open) {
      lease.take(bytes);
    }
  }

  protected final synchronized boolean isOpen() {
    return open;
  }

  protected final HttpServletRequest request() {
    return (HttpServletRequest) async.getRequest();
  }

  protected final HttpServletResponse response() {
    return (HttpServletResponse) async.getResponse();
  }

  /** Responds with an error, if the request has not ended. */
  protected final synchronized void fail(Throwable failure) {
    if (open) {
      try {
        requests.problems.write(request(), response(), failure);
      } finally {
        end();
      }
    }
  }

  /**
   * As {@link #fail}, but through Spring MVC's exception resolvers, which may forward the request.
   */
  protected final synchronized void failInHandler(SluiceException refusal) {
    if (open) {
      request().setAttribute(FAILURE, refusal);
      dispatchAgain();
    }
  }

  /** Ends the request, if it has not ended. */
  protected final synchronized void end() {
    if (open) {
      markClosed();
      complete();
    }
  }

  /** Has Spring MVC handle the request once more, if it has not ended. */
  protected final synchronized void dispatchAgain() {
    if (open) {
      markClosed();
      async.dispatch();
    }
  }

  final synchronized void checkIfOpen() {
    if (open) {
      checkPeriodically();
    }
  }

  private synchronized void startIfOpen() {
    try {
      if (open) {
        start();
      }
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  private void markClosed() {
    if (open) {
      open = false;
      requests.remove(this);
      lease.giveBackAll();
      release();
    }
  }

  private void complete() {
    try {
      async.complete();
    } catch (IllegalStateException failing) {
      // A write has failed, or another thread was first. Tomcat ends the request.
    }
  }

  @Override
  public final synchronized void onError(AsyncEvent event) {
    markClosed();
    afterLastUse();
    complete(); // Or Tomcat would dispatch to an error page, for a client that has gone.
  }

  @Override
  public final void onTimeout(AsyncEvent event) {
    shutDown(); // There is no timeout but the one that Tomcat forces as it stops.
  }

  @Override
  public final void onComplete(AsyncEvent event) {
    afterLastUse();
  }

  @Override
  public final void onStartAsync(AsyncEvent event) {
    afterLastUse();
  }
}
