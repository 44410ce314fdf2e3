/**
 * Retention, compaction and the deletion of files, all run by {@link
 * dev.sluice.embedded.cleaner.LogCleaner}.
 */
@NullMarked
package dev.sluice.embedded.cleaner;

import org.jspecify.annotations.NullMarked;
