/**
 * Consumer groups as pure logic: membership, handover, cursors, seeks and commits.
 *
 * <p>{@link dev.sluice.coordinator.group.ConsumerGroup} holds a group's state, and a handler for
 * each kind of request. Time is an argument, facts about topics come through {@link
 * dev.sluice.coordinator.machine.TopicLookup}, and what must be stored or woken is returned as
 * {@link dev.sluice.coordinator.group.GroupEffect}s. Nothing here touches a clock, a thread or a
 * disk.
 */
@NullMarked
package dev.sluice.coordinator.group;

import org.jspecify.annotations.NullMarked;
