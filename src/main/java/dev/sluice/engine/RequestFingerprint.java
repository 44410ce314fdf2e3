package dev.sluice.engine;

/**
 * 128 bits that stand for what a request sent: its topics, its records and its commit. An engine
 * only stores and compares them.
 */
public record RequestFingerprint(long high, long low) {}
