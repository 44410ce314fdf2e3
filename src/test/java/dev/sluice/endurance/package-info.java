/**
 * The long runs of the real jar: {@code .ci/kill}, {@code .ci/soak}, {@code .ci/overload} and
 * {@code .ci/full-heap}.
 */
@NullMarked
package dev.sluice.endurance;

import org.jspecify.annotations.NullMarked;
