/**
 * The write-ahead journal: numbered entries, replayed at start-up. They are appended in
 * <em>rounds</em>, whose entries share one write and one sync. An entry's payload is opaque here.
 */
@NullMarked
package dev.sluice.embedded.journal;

import org.jspecify.annotations.NullMarked;
