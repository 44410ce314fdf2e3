package dev.sluice.api.http.async;

import static java.util.Objects.requireNonNull;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodReturnValueHandler;
import org.springframework.web.method.support.ModelAndViewContainer;
import tools.jackson.databind.json.JsonMapper;

/**
 * Lets a handler return a future of its JSON, or of a {@link ResponseEntity}. Spring's own support
 * would dispatch every such request twice, and charge nothing to the pool.
 */
record FutureReturnValueHandler(AsyncResponder responder, JsonMapper json)
    implements HandlerMethodReturnValueHandler {
  @Override
  public boolean supportsReturnType(MethodParameter type) {
    return type.getParameterType() == CompletableFuture.class;
  }

  @Override
  public void handleReturnValue(
      @Nullable Object value,
      MethodParameter type,
      ModelAndViewContainer container,
      NativeWebRequest exchange)
      throws IOException {
    container.setRequestHandled(true);
    var request = requireNonNull(exchange.getNativeRequest(HttpServletRequest.class));
    var response = requireNonNull(exchange.getNativeResponse(HttpServletResponse.class));
    var result = (CompletableFuture<?>) requireNonNull(value);
    responder.send(request, response, result, this::render, PendingResponse.keptBodyBytes(request));
  }

  private void render(@Nullable Object result, HttpServletResponse response) throws IOException {
    Object body = result;
    if (result instanceof ResponseEntity<?> entity) {
      response.setStatus(entity.getStatusCode().value());
      entity.getHeaders().toSingleValueMap().forEach(response::setHeader);
      body = entity.getBody();
    }
    if (body != null) {
      byte[] bytes = json.writeValueAsBytes(body);
      if (response.getContentType() == null) {
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
      }
      response.setContentLength(bytes.length);
      response.getOutputStream().write(bytes);
    }
  }
}
