/** Tomcat's connections: their buffers, their memory, and how slow their clients may be. */
@NullMarked
package dev.sluice.api.http.tomcat;

import org.jspecify.annotations.NullMarked;
