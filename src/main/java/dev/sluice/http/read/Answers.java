package dev.sluice.http.read;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Fetch;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.SluiceException;
import dev.sluice.http.error.Problems;
import dev.sluice.http.json.JsonOutput;
import dev.sluice.http.json.JsonResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;

/**
 * Answers a read or a poll: at once if the engine can, and otherwise from the thread that resumes
 * it, with no second pass through Spring MVC.
 */
@Component
public final class Answers {
  /** Writes an engine's result. */
  public interface Renderer<T> {
    void render(T result, JsonOutput out) throws IOException;

    default String contentType() {
      return MediaType.APPLICATION_JSON_VALUE;
    }
  }

  /** Writes a result that its client has no way to ask for again. */
  public interface OnceOnly<T> extends Renderer<T> {
    /** Undoes a result that cannot have reached the client. */
    void takeBack(T result);
  }

  private final Fetches fetches;
  private final Container container;
  private final OpenRequests openRequests;
  private final Problems problems;

  Answers(Fetches fetches, Container container, OpenRequests openRequests, Problems problems) {
    this.fetches = fetches;
    this.container = container;
    this.openRequests = openRequests;
    this.problems = problems;
  }

  /** Asks the engine for as much of {@code wanted} as memory allows, and sends what it gives. */
  public <T> void send(
      HttpServletRequest request,
      HttpServletResponse response,
      Fetch wanted,
      BiFunction<Fetch, Executor, CompletableFuture<T>> engine,
      Predicate<T> saysNothing,
      Renderer<T> renderer)
      throws IOException {
    // Ending a wait that has begun could drop a delivery, so one without room does not begin.
    boolean cannotWait = wanted.waitMs() > 0 && !openRequests.hasRoomFor(request);
    Fetch fetch = fetches.reserve(cannotWait ? wanted.limitedTo(wanted.maxBytes(), 0) : wanted);
    Parked<T> parked = null;
    try {
      CompletableFuture<T> result = engine.apply(fetch, container::execute);
      if (result.isDone()) {
        T answer = SluiceException.await(result);
        if (cannotWait && saysNothing.test(answer)) {
          throw openRequests.full();
        }
        write(answer, renderer, request, response);
      } else {
        parked = new Parked<>(request, fetch, result, renderer);
        parked.start();
      }
    } finally {
      if (parked == null) {
        fetches.release(fetch);
      }
    }
  }

  private static <T> void write(
      T result, Renderer<T> renderer, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    try {
      // The first write to a client that has given up would still succeed.
      if (renderer instanceof OnceOnly && Container.hasClientClosed(request)) {
        throw ErrorCode.INVALID_REQUEST.because(
            "The client closed its side of the connection. Keep it open until the answer has come.");
      }
      JsonOutput out = JsonResponse.open(response, renderer.contentType());
      renderer.render(result, out);
      out.finish();
      if (renderer instanceof OnceOnly) {
        response.flushBuffer();
      }
    } catch (IOException | RuntimeException e) {
      takeBack(result, renderer);
      throw e;
    }
  }

  private static <T> void takeBack(T result, Renderer<T> renderer) {
    if (renderer instanceof OnceOnly<T> once) {
      once.takeBack(result);
    }
  }

  /** A request that waits for the engine, which also keeps its time. */
  private final class Parked<T> extends OpenRequest {
    private final Fetch fetch;
    private final CompletableFuture<T> result;
    private final Renderer<T> renderer;

    Parked(
        HttpServletRequest request,
        Fetch fetch,
        CompletableFuture<T> result,
        Renderer<T> renderer) {
      super(request);
      this.fetch = fetch;
      this.result = result;
      this.renderer = renderer;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are handled here.
    void start() {
      openRequests.add(this);
      result.whenComplete(
          (value, failure) -> {
            if (failure == null) {
              succeed(value);
            } else {
              // A refusal may come from an engine thread, which must not wait for a socket.
              container.execute(() -> fail(failure));
            }
          });
    }

    private synchronized void succeed(T value) {
      if (!isOpen()) {
        takeBack(value, renderer);

        return;
      }
      try {
        write(value, renderer, request(), response());
        response().flushBuffer(); // Completing would send it too, but from yet another thread.
      } catch (IOException clientLeft) {
        // Nobody is there to tell. A poll's cursor has the records delivered again.
      } catch (RuntimeException e) {
        fail(e);
      } finally {
        end();
      }
    }

    private synchronized void fail(Throwable failure) {
      if (isOpen()) {
        try {
          problems.write(request(), response(), failure);
        } finally {
          end();
        }
      }
    }

    @Override
    protected void shutDown() {
      // If records have just been delivered, their answer is on its way.
      if (!result.isDone()) {
        fail(Refusals.shuttingDown());
      }
    }

    @Override
    protected void release() {
      openRequests.remove(this);
      fetches.release(fetch);
      result.cancel(false);
    }
  }
}
