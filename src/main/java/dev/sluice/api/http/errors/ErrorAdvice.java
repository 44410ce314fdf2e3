package dev.sluice.api.http.errors;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Hands whatever a handler or Spring MVC throws to {@link ErrorResponder}. */
@RestControllerAdvice
final class ErrorAdvice {
  private final ErrorResponder problems;

  ErrorAdvice(ErrorResponder problems) {
    this.problems = problems;
  }

  @ExceptionHandler
  void handle(Throwable failure, HttpServletRequest request, HttpServletResponse response) {
    problems.write(request, response, failure);
  }
}
