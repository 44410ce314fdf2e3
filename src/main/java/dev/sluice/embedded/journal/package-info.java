/**
 * The write-ahead journal: numbered entries, appended in rounds that share one sync, and replayed
 * at start-up. It does not know what an entry means.
 */
@NullMarked
package dev.sluice.embedded.journal;

import org.jspecify.annotations.NullMarked;
