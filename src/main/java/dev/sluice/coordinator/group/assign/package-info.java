/**
 * The three ways to share partitions among members, as pure functions over numbers. {@link
 * dev.sluice.group.assign.Sharing} states the problem and solves it.
 */
@NullMarked
package dev.sluice.coordinator.group.assign;

import org.jspecify.annotations.NullMarked;
