/** The long runs of the real jar: {@code .ci/kill} and {@code .ci/soak}. */
@NullMarked
package dev.sluice.endurance;

import org.jspecify.annotations.NullMarked;
