package dev.sluice.log;

/** The offsets, bytes and newest timestamp of a segment. */
record Extent(long baseOffset, long nextOffset, long size, long maxTimestamp) {}
