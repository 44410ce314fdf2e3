/**
 * What the coordinator and the pure logic that it runs agree on: the {@link
 * dev.sluice.coordinator.machine.StateMachine} interface, and how such logic sees topics.
 */
@NullMarked
package dev.sluice.coordinator.machine;

import org.jspecify.annotations.NullMarked;
