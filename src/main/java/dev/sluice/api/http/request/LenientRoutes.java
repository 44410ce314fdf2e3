package dev.sluice.api.http.request;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a controller of a protocol that others define, whose clients expect leniency. Its routes
 * allow a trailing slash, and ignore query parameters and bodies that they do not use.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
public @interface LenientRoutes {}
