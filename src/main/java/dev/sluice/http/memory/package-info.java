/** How the heap is shared among connections and requests. */
@NullMarked
package dev.sluice.http.memory;

import org.jspecify.annotations.NullMarked;
