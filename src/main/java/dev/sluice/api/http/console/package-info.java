/** Serves the web console's files. The console itself is a client of the public API. */
@NullMarked
package dev.sluice.api.http.console;

import org.jspecify.annotations.NullMarked;
