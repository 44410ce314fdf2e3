/**
 * How the heap and the file descriptors are shared. {@link dev.sluice.memory.HeapPlan} sizes the
 * fixed parts, and everything else borrows from the pool through a {@link
 * dev.sluice.memory.MemoryLease}.
 */
@NullMarked
package dev.sluice.memory;

import org.jspecify.annotations.NullMarked;
