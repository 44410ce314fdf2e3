package dev.sluice.engine;

/**
 * How much a read or poll may return, and how long it may wait for its first record.
 *
 * @param maxBytes counts keys, values and headers, and never holds back the first record
 */
public record Fetch(int maxRecords, int maxBytes, int waitMs) {}
