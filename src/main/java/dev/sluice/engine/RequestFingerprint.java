package dev.sluice.engine;

/**
 * A 128-bit hash of what a request sent: its topics, its records and its commit. An engine only
 * stores and compares them.
 */
public record RequestFingerprint(long high, long low) {}
