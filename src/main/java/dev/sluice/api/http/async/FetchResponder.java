package dev.sluice.api.http.async;

import dev.sluice.api.http.tomcat.TomcatAccess;
import dev.sluice.engine.FetchOptions;
import dev.sluice.engine.Refusals;
import dev.sluice.memory.ReadReservation;
import jakarta.servlet.http.HttpServletRequest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;

/** Responds to a read or a poll, from the thread that read its records. */
@Component
public final class FetchResponder {
  private final AsyncRequests requests;

  /** A read or a poll. */
  public interface FetchCall<T> {
    /** Asks the engine, with options that have been passed through {@code withinMemory}. */
    CompletableFuture<T> start(UnaryOperator<FetchOptions> withinMemory);
  }

  FetchResponder(AsyncRequests requests) {
    this.requests = requests;
  }

  /**
   * Call this last in a handler.
   *
   * @param isEmpty whether a result is one that the client would rather have waited on
   */
  public <T> void send(
      HttpServletRequest request,
      FetchCall<T> call,
      Predicate<T> isEmpty,
      ResponseRenderer<T> renderer) {
    // Ending a wait that has begun could drop a delivery, so one without room does not begin.
    boolean mayWait = requests.hasRoomToWait(request);
    var wantsToWait = new AtomicBoolean();
    var reservation = new ReadReservation(requests.pool);
    CompletableFuture<T> result =
        call.start(
            fetch -> {
              wantsToWait.set(fetch.waitMs() > 0);
              return (mayWait ? fetch : fetch.withoutWaiting()).borrowingFrom(reservation);
            });
    ResponseRenderer<T> flushing =
        (value, response) -> {
          if (!mayWait && wantsToWait.get() && isEmpty.test(value)) {
            throw requests.noRoomToWait();
          }
          renderer.render(value, response);
          // Completing the request would also send the last bytes, but from another thread.
          response.getOutputStream().close();
        };
    new PendingFetch<>(requests, request, result, flushing, reservation, mayWait).open();
  }

  private static final class PendingFetch<T> extends PendingResponse<T> {
    private final ReadReservation reservation;
    private final boolean mayWait;
    private final boolean writesCanBlock;

    PendingFetch(
        AsyncRequests requests,
        HttpServletRequest request,
        CompletableFuture<T> result,
        ResponseRenderer<T> renderer,
        ReadReservation reservation,
        boolean mayWait) {
      super(requests, request, result, renderer, keptBodyBytes(request));
      this.reservation = reservation;
      this.mayWait = mayWait;
      writesCanBlock = TomcatAccess.connectionOf(request) == null;
    }

    @Override
    protected boolean isLongWait() {
      return mayWait;
    }

    @Override
    protected boolean rendersAtOnce(T value) {
      return !writesCanBlock;
    }

    @Override
    protected void checkPeriodically() {
      if (!result.isDone() && TomcatAccess.hasClientClosed(request())) {
        fail(TomcatAccess.clientClosed());
      }
    }

    @Override
    protected void shutDown() {
      // If records have just been delivered, their response is on its way.
      if (!result.isDone()) {
        fail(Refusals.shuttingDown());
      }
    }

    @Override
    protected void release() {
      reservation.close();
      result.cancel(false);
    }
  }
}
