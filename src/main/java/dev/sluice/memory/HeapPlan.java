package dev.sluice.memory;

/**
 * How the heap is divided. The server, the engine's caches and the threads that read have fixed
 * parts, and the rest is the {@link MemoryPool}. Nothing else asks the JVM for the heap's size.
 */
public record HeapPlan(long heapBytes) {
  /** A server with no load, and the default {@code sluice.produce.buffer-size}. */
  private static final long SERVER_BYTES = 64 << 20;

  private static final long MAX_CACHE_BYTES = 64 << 20;
  private static final long MAX_ENGINE_BYTES = 80 << 20;
  private static final long MIN_POOL_BYTES = 16 << 20;

  public static HeapPlan ofProcess() {
    return new HeapPlan(Runtime.getRuntime().maxMemory());
  }

  /** What the fixed parts leave. */
  public long poolBytes() {
    long engine = Math.min(MAX_ENGINE_BYTES, heapBytes / 8); // Caches and wide socket buffers.
    long readers = heapBytes / 16; // Whole batches, and a first record that is above its limit.
    return Math.max(MIN_POOL_BYTES, heapBytes - SERVER_BYTES - engine - readers);
  }

  /** For the embedded engine's batches that are not yet in a segment. */
  public long logTailBytes() {
    return Math.min(MAX_CACHE_BYTES, heapBytes / 8);
  }

  /** For the Kafka engine's cache of fetched records. */
  public long readAheadBytes() {
    return Math.min(MAX_CACHE_BYTES, heapBytes / 16);
  }

  /** For the larger write buffers of busy connections. */
  public long wideSocketBufferBytes() {
    return heapBytes / 64;
  }

  /** The keys in one pass of compaction. At 32 bytes each, they take a 32nd of the heap at most. */
  public int compactionKeys() {
    return (int) Math.min(1 << 20, heapBytes / 1024);
  }
}
