/** Tomcat's connections: their buffers, their memory, and how slow their clients may be. */
@NullMarked
package dev.sluice.http.socket;

import org.jspecify.annotations.NullMarked;
