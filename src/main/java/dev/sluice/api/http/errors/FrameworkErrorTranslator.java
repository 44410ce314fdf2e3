package dev.sluice.api.http.errors;

import static dev.sluice.engine.ErrorCode.ENGINE_UNAVAILABLE;
import static dev.sluice.engine.ErrorCode.INTERNAL;
import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;
import static dev.sluice.engine.ErrorCode.METHOD_NOT_ALLOWED;
import static dev.sluice.engine.ErrorCode.NOT_ACCEPTABLE;
import static dev.sluice.engine.ErrorCode.REQUEST_TOO_LARGE;
import static dev.sluice.engine.ErrorCode.ROUTE_NOT_FOUND;
import static dev.sluice.engine.ErrorCode.UNSUPPORTED_MEDIA_TYPE;

import dev.sluice.api.http.tomcat.ErrorPageValve;
import dev.sluice.engine.Names;
import dev.sluice.engine.SluiceException;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.TypeMismatchException;
import org.springframework.http.HttpHeaders;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.MissingServletRequestParameterException;
import org.springframework.web.context.request.async.AsyncRequestNotUsableException;

/** Restates what Spring and Tomcat refuse in the terms of the error catalogue. */
final class FrameworkErrorTranslator {
  private FrameworkErrorTranslator() {}

  /** The refusal that an exception stands for, or null if it is a bug. */
  static @Nullable SluiceException of(Throwable failure, HttpServletRequest request) {
    if (ErrorPageValve.isUndecodableQuery(failure)) {
      return INVALID_REQUEST.because(
          "The query cannot be decoded. Write it as name=value pairs in percent-encoded UTF-8,"
              + " with %25 for a percent sign.");
    }
    if (failure instanceof MissingServletRequestParameterException missing) {
      String name = missing.getParameterName();
      return INVALID_REQUEST.because("Add the query parameter '" + name + "'.").at(name);
    }
    if (failure instanceof TypeMismatchException mismatch && mismatch.getPropertyName() != null) {
      String name = mismatch.getPropertyName();
      return INVALID_REQUEST
          .because(Names.quote(String.valueOf(mismatch.getValue())) + " is no valid " + name + ".")
          .at(name);
    }
    if (ErrorPageValve.isBrokenRequest(failure)
        || failure instanceof AsyncRequestNotUsableException) {
      return INVALID_REQUEST.because(
          "The request broke off or was badly framed. Send it again, whole.");
    }
    if (failure instanceof ErrorResponse spring) {
      int status = spring.getStatusCode().value();
      String allowed = spring.getHeaders().getFirst(HttpHeaders.ALLOW);
      return status == 500 ? null : ofStatus(status, allowed, request);
    }
    return null;
  }

  /** The refusal for a bare status. HTTP's 501 and 505 are the client's mistakes, so become 400. */
  static SluiceException ofStatus(
      int status, @Nullable String allowedMethods, HttpServletRequest request) {
    return switch (status) {
      case 404 ->
          ROUTE_NOT_FOUND.because(
              "There is no route %s. The routes are listed at /swagger-ui.html."
                  .formatted(Names.quote(String.valueOf(request.getRequestURI()))));
      case 405 ->
          METHOD_NOT_ALLOWED.because(
              "This route does not take %s. Use %s."
                  .formatted(
                      Names.quote(request.getMethod()),
                      allowedMethods == null ? "another method" : "one of: " + allowedMethods));
      case 406 ->
          NOT_ACCEPTABLE.because(
              "The Accept header rules out this route's answer, which is application/json, or"
                  + " text/event-stream for a stream. Accept that type, or leave the header out.");
      case 413 -> REQUEST_TOO_LARGE.because("The request is too large. Send a smaller one.");
      case 415 ->
          UNSUPPORTED_MEDIA_TYPE.because(
              "This route cannot read the Content-Type that was sent. Send application/json.");
      case 417 -> INVALID_REQUEST.because("The Expect header can only be 100-continue.");
      case 500 -> internal();
      case 501 ->
          INVALID_REQUEST.because(
              "The method or the Transfer-Encoding is not supported. Send a plain or chunked"
                  + " request to one of the routes at /swagger-ui.html.");
      case 503 -> ENGINE_UNAVAILABLE.because("The server cannot answer now. Try again shortly.");
      case 505 -> INVALID_REQUEST.because("The HTTP version is not supported. Use HTTP/1.1.");
      default ->
          INVALID_REQUEST.because(
              "The request is not well-formed HTTP. Check its first line and its headers, and"
                  + " percent-encode special characters in the URL.");
    };
  }

  static SluiceException internal() {
    return INTERNAL.because("The server failed. Its log has the cause; please report it as a bug.");
  }
}
