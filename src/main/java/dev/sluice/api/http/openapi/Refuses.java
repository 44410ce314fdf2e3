package dev.sluice.api.http.openapi;

import dev.sluice.engine.ErrorCode;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The refusals that a handler documents. It need not list those that follow from its parameters
 * (see {@link OpenApiErrorDocumenter}), nor what any route may return, such as {@code
 * invalid-request}, {@code forbidden} or {@code internal}.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Refuses {
  ErrorCode[] value();
}
