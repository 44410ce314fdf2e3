package dev.sluice.api.http.request;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The query parameters that a handler reads from the request itself, which is cheaper than {@code
 * RequestParam} on the routes that carry records. Any other parameter is refused. Each is described
 * in {@code openapi.yaml}.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface AllowedQueryParameters {
  String[] value();
}
