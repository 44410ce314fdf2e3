package dev.sluice.security;

import dev.sluice.engine.GlobSet;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The rights that a handler method requires. On a server with keys, a handler without it is refused
 * to everybody.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface Needs {
  /** For {@link #on}: the right is needed on every name. */
  String ALL = GlobSet.ANY;

  /** Any one of these will do. With none, any key will. */
  AccessRight[] value();

  /**
   * The path variable that holds the name, or {@link #ALL}. If it is empty, the right on any name
   * admits the request, and the handler must check the names in the body with its {@link Caller}.
   */
  String on() default "";
}
