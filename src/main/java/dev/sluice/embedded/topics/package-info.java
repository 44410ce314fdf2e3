/**
 * Topics on the embedded engine. {@link dev.sluice.embedded.topics.TopicCatalog} holds those that
 * exist, with their open logs. {@link dev.sluice.embedded.topics.TopicAdmin} changes them by
 * writing to the journal.
 */
@NullMarked
package dev.sluice.embedded.topics;

import org.jspecify.annotations.NullMarked;
