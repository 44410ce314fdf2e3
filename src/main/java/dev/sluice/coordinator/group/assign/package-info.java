/**
 * The sticky, range and round-robin assignors, as pure functions over numbers. {@link
 * dev.sluice.coordinator.group.assign.PartitionAssignor} is the public face.
 */
@NullMarked
package dev.sluice.coordinator.group.assign;

import org.jspecify.annotations.NullMarked;
