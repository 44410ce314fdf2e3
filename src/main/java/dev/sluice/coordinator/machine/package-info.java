@NullMarked
package dev.sluice.coordinator.machine;

import org.jspecify.annotations.NullMarked;
