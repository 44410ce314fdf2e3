/**
 * How requests wait without holding a thread: futures with deadlines, pools for calls that block,
 * and the loop that waits for records. Both engines and the APIs use it.
 */
@NullMarked
package dev.sluice.engine.concurrent;

import org.jspecify.annotations.NullMarked;
