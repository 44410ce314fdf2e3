/**
 * Readiness, metrics and tracing. No engine depends on Micrometer: this package wraps and queries
 * them.
 */
@NullMarked
package dev.sluice.ops;

import org.jspecify.annotations.NullMarked;
