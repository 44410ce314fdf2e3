package dev.sluice.api.http.async;

import dev.sluice.engine.SluiceException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Sends the engine's result: at once if it is ready, and otherwise later, without holding a thread.
 */
@Component
public final class AsyncResponder {
  private final AsyncRequests requests;

  AsyncResponder(AsyncRequests requests) {
    this.requests = requests;
  }

  /**
   * Call this last in a handler.
   *
   * @param heldBytes what the request holds meanwhile, and nothing else has charged to the pool
   */
  public <T extends @Nullable Object> void send(
      HttpServletRequest request,
      HttpServletResponse response,
      CompletableFuture<T> result,
      ResponseRenderer<T> renderer,
      long heldBytes)
      throws IOException {
    if (!result.isDone()) {
      new PendingResponse<>(requests, request, result, renderer, heldBytes).open();
      return;
    }
    try {
      renderer.render(SluiceException.await(result), response);
    } catch (SluiceException refusal) {
      if (!renderer.tryRenderFailure(refusal, response)) {
        throw refusal;
      }
    }
  }
}
