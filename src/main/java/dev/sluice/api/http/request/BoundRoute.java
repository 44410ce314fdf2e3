package dev.sluice.api.http.request;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a handler that is called so often that it is bound at start-up, and its ordinary requests
 * skip Spring MVC's dispatch. It must serve one POST path with one variable at most, and return
 * nothing. It may take that variable as a string, a body, the request and the response.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface BoundRoute {}
