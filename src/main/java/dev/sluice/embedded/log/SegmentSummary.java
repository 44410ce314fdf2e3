package dev.sluice.embedded.log;

/** The offsets, bytes, newest timestamp and latest arrival of a segment. */
record SegmentSummary(
    long baseOffset, long nextOffset, long size, long maxTimestamp, long lastAppendTime) {}
