/** The commands of the jar other than serving. They run without Spring. */
@NullMarked
package dev.sluice.cli;

import org.jspecify.annotations.NullMarked;
