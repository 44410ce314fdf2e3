/** How the heap is shared among connections and requests. */
@NullMarked
package dev.sluice.memory;

import org.jspecify.annotations.NullMarked;
