/**
 * The only package that names Tomcat: connections that never block, limits on slow clients, valves,
 * and access to what the Servlet API hides. {@code TomcatInternalsTest} fails when an upgrade
 * changes the internals that it relies on.
 */
@NullMarked
package dev.sluice.api.http.tomcat;

import org.jspecify.annotations.NullMarked;
