/** The embedded engine: the engine contract on one directory, with the threads that it needs. */
@NullMarked
package dev.sluice.embedded;

import org.jspecify.annotations.NullMarked;
