package dev.sluice.api.http.openapi;

import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * An example of a handler's JSON body. Swagger UI offers the first. A test sends them all, so each
 * must work on the topic {@code orders}, with three partitions, and the group {@code billing}.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@Repeatable(BodyExample.All.class)
public @interface BodyExample {
  String name();

  String summary();

  String json();

  /** Holds several examples. */
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.METHOD)
  @interface All {
    BodyExample[] value();
  }
}
