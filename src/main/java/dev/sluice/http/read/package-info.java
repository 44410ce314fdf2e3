/**
 * The routes that deliver records: reading a partition, polling, and event streams. Answers are
 * spliced from batch bytes, and a request that waits holds no thread.
 */
@NullMarked
package dev.sluice.http.read;

import org.jspecify.annotations.NullMarked;
