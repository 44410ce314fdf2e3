/** What an operator asks of a running server: whether it lives, and whether it can take traffic. */
@NullMarked
package dev.sluice.ops;

import org.jspecify.annotations.NullMarked;
