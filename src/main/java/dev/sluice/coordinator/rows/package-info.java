@NullMarked
package dev.sluice.coordinator.rows;

import org.jspecify.annotations.NullMarked;
