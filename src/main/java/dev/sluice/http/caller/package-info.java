/** Tells a caller who the server takes it for. */
@NullMarked
package dev.sluice.http.caller;

import org.jspecify.annotations.NullMarked;
