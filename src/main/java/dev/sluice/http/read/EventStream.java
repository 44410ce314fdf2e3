package dev.sluice.http.read;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.http.json.JsonOutput;
import dev.sluice.memory.MemoryPool;
import dev.sluice.security.Caller;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One open stream. Whatever happens to it (records, a socket with room, a keep-alive falling due)
 * only wakes it. It then does a bounded piece of work on a request thread, and gives the thread up.
 */
final class EventStream extends OpenRequest implements WriteListener {
  private static final Logger LOG = LoggerFactory.getLogger(EventStream.class);

  private final TopicFeed feed;
  private final Container container;
  private final Consumer<EventStream> onEnd;
  private final Runnable hangUp;
  private final ServletOutputStream socket;
  private final Caller caller;
  private final EventSink sink;
  private final AtomicInteger wakes = new AtomicInteger();

  private volatile boolean started;
  private volatile boolean keepAliveDue;
  private volatile boolean throttled;
  private volatile long lastSentNanos = System.nanoTime();
  private boolean greeted;

  EventStream(
      HttpServletRequest request,
      ServletOutputStream socket,
      TopicFeed feed,
      Container container,
      MemoryPool.Share backlogs,
      Consumer<EventStream> onEnd) {
    super(request, feed.heapBytes());
    this.feed = feed;
    this.container = container;
    this.onEnd = onEnd;
    this.hangUp = Container.hangUp(request);
    this.socket = socket;
    this.caller = Caller.of(request);
    this.sink = new EventSink(socket, backlogs, caller);
  }

  /** Call this on the handler's thread. Events begin once the handler has returned. */
  synchronized void start() {
    if (isOpen()) {
      feed.watch(this::wake);
      socket.setWriteListener(this);
    }
  }

  /** Looks for what no watch announces: silence, a changed topic, new quota, a token's end. */
  void check(long nowNanos, Duration keepAlive) {
    if (nowNanos - lastSentNanos >= keepAlive.toNanos()) {
      lastSentNanos = nowNanos;
      keepAliveDue = true;
      wake();
    } else if (feed.hasChanged() || throttled || caller.hasExpired()) {
      wake();
    }
  }

  @Override
  public void onWritePossible() {
    started = true;
    wake();
  }

  @Override
  public void onError(Throwable clientLeft) {
    end();
  }

  @Override
  protected synchronized void shutDown() {
    if (started) {
      endWith(Refusals.shuttingDown());
    } else {
      end();
    }
  }

  @Override
  protected void release() {
    sink.discard();
    feed.close();
    onEnd.accept(this);
  }

  private void wake() {
    if (started && wakes.getAndIncrement() == 0) {
      container.execute(this::run);
    }
  }

  private void run() {
    int seen = wakes.get();
    if (work() || wakes.addAndGet(-seen) > 0) {
      container.execute(this::run);
    }
  }

  /** Returns whether there may be more to do at once. */
  private synchronized boolean work() {
    try {
      return isOpen() && sink.flush() && send();
    } catch (SluiceException refusal) {
      endWith(refusal);
    } catch (IOException e) {
      LOG.debug("A stream's reader has left or fallen behind", e);
      drop();
    } catch (RuntimeException e) {
      LOG.error("A stream failed", e);
      drop();
    }
    return false;
  }

  private boolean send() throws IOException {
    if (caller.hasExpired()) {
      throw ErrorCode.UNAUTHENTICATED.because("The token has expired. Reconnect with a new one.");
    }
    if (!greeted) {
      greeted = true;
      feed.writeIdAlone(sink);
    }
    if (keepAliveDue) {
      keepAliveDue = false;
      comment("keep-alive");
    }
    throttled = caller.isInDebt();
    boolean busy = !throttled && feed.advance(sink);
    if (busy) {
      lastSentNanos = System.nanoTime();
    }
    return sink.flush() && busy;
  }

  /** The status has long been sent, so the reason goes in a comment. A reconnect learns more. */
  private void endWith(SluiceException reason) {
    if (!isOpen()) {
      return;
    }
    try {
      comment(reason.code().code() + ": " + reason.detail().replaceAll("[\r\n]", " "));
      if (sink.flush()) {
        end();
      }
    } catch (IOException e) {
      LOG.debug("A stream's reader left before its end", e);
    }
    drop();
  }

  /** Closes the connection. An orderly end would block a thread until the reader read again. */
  private void drop() {
    if (isOpen()) {
      hangUp.run();
      end();
    }
  }

  private void comment(String text) throws IOException {
    new JsonOutput(sink).raw(": " + text + "\n\n").finish();
  }
}
