package dev.sluice.http.read;

import dev.sluice.http.body.WireBody;
import dev.sluice.memory.Footprint;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;

/**
 * A request that has outlived its handler. Tomcat reuses a request's objects once it has ended, so
 * they are touched only under this object's lock, and only while {@link #isOpen}.
 */
public abstract class OpenRequest implements AsyncListener {
  final long heapBytes;

  private final AsyncContext async;
  private boolean open = true;

  protected OpenRequest(HttpServletRequest request) {
    this(request, 0);
  }

  /** For one that holds this many bytes of its own, beside Tomcat's. */
  OpenRequest(HttpServletRequest request, long ownBytes) {
    WireBody.detachFrom(request);
    heapBytes = Footprint.of(request.isSecure()).requestBytes() + ownBytes;
    async = request.startAsync(); // Container sees to it that this never times out.
  }

  /** Tells the client that the server is stopping, and ends the request. */
  protected abstract void shutDown();

  /** Gives back what the request holds. Called once, under the lock. */
  protected abstract void release();

  /** Call this on the handler's thread, once the object is whole. */
  protected final void listen() {
    async.addListener(this);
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

  /** Ends the request, if it has not ended. */
  protected final synchronized void end() {
    if (open) {
      abandon();
      try {
        async.complete();
      } catch (IllegalStateException failing) {
        // A write has failed, and Tomcat is about to report that and end the request itself.
      }
    }
  }

  /** Has Spring MVC handle the request once more, if it has not ended. */
  protected final synchronized void dispatchAgain() {
    if (open) {
      abandon();
      async.dispatch();
    }
  }

  /** Leaves it to Tomcat to end a request whose connection has failed. */
  final synchronized void abandon() {
    if (open) {
      open = false;
      release();
    }
  }

  @Override
  public final synchronized void onError(AsyncEvent event) {
    abandon();
    try {
      async.complete(); // Or Tomcat would dispatch to an error page, for a client that has gone.
    } catch (IllegalStateException completed) {
      // Another thread was first.
    }
  }

  @Override
  public final void onTimeout(AsyncEvent event) {
    shutDown(); // There is no timeout but the one that Tomcat forces as it stops.
  }

  @Override
  public final void onComplete(AsyncEvent event) {}

  @Override
  public final void onStartAsync(AsyncEvent event) {}
}
