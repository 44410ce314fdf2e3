package dev.sluice.security;

import dev.sluice.engine.GlobSet;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** A route's rule. Once there are keys, a route without one is refused to everybody. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface Needs {
  /** For {@link #on}: the right is needed on every name. */
  String ALL = GlobSet.ANY;

  /** Any one of these will do. With none, any key will. */
  Right[] value();

  /**
   * The path variable that holds the name, or {@link #ALL}. Without it the right on any name lets
   * the request in, and the handler must ask its {@link Caller} about the names that it finds.
   */
  String on() default "";
}
