/**
 * Consumer groups as pure logic: membership, handover, cursors, seeks and commits.
 *
 * <p>{@link dev.sluice.group.Group} is the one public face. Time is an argument, facts about topics
 * come through {@link dev.sluice.group.Logs}, and what must be stored or woken comes back as {@link
 * dev.sluice.group.Effect}s. Nothing here touches a clock, a thread or a disk.
 */
@NullMarked
package dev.sluice.coordinator.group;

import org.jspecify.annotations.NullMarked;
