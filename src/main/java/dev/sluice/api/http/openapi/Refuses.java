package dev.sluice.api.http.openapi;

import dev.sluice.engine.ErrorCode;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The refusals that a handler documents. It need not list {@code invalid-request}, nor what any
 * route may answer, such as {@code forbidden} or {@code internal}.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Refuses {
  ErrorCode[] value();
}
