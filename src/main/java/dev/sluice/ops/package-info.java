/** What an operator asks of a running server: its health and its metrics. */
@NullMarked
package dev.sluice.ops;

import org.jspecify.annotations.NullMarked;
