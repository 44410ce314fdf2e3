/**
 * How the heap and the file descriptors are shared among stored state, connections and requests.
 */
@NullMarked
package dev.sluice.memory;

import org.jspecify.annotations.NullMarked;
