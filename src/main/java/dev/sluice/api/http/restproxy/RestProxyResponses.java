package dev.sluice.api.http.restproxy;

import java.util.concurrent.CompletableFuture;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/** Responses that carry no records. Their type is fixed, so Spring negotiates nothing. */
final class RestProxyResponses {
  private static final MediaType TYPE = MediaType.valueOf(KafkaMediaTypes.GENERIC_TYPE);

  private RestProxyResponses() {}

  static ResponseEntity<Object> ok(Object body) {
    return of(HttpStatus.OK, body);
  }

  static ResponseEntity<Object> of(HttpStatus status, Object body) {
    return ResponseEntity.status(status).contentType(TYPE).body(body);
  }

  /** No content, once the change is made. */
  static CompletableFuture<ResponseEntity<Object>> noneAfter(CompletableFuture<?> change) {
    return change.thenApply(made -> none());
  }

  static ResponseEntity<Object> none() {
    return ResponseEntity.noContent().build();
  }
}
