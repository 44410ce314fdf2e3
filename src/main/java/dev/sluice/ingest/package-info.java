/**
 * From parsed records to a write: checks, partitions, fingerprints and sequences. It knows no
 * protocol. An API hands in a reader that puts its records in a {@link
 * dev.sluice.ingest.ProduceBatchBuilder}.
 */
@NullMarked
package dev.sluice.ingest;

import org.jspecify.annotations.NullMarked;
