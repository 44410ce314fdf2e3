/**
 * Decides who may reach the server, and what each may do.
 *
 * <p>{@code BrowserFilter} turns foreign pages away. If there are keys, {@code KeyFilter} then
 * finds the request's {@link dev.sluice.security.Caller}, and {@code RouteGuard} holds it to the
 * route's {@link dev.sluice.security.Needs}. A handler asks the caller about the names in its body.
 */
@NullMarked
package dev.sluice.security;

import org.jspecify.annotations.NullMarked;
