package dev.sluice.api.http.tomcat;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class GrowingSocketBuffersTest {
  private static final int NARROW = GrowingSocketBuffers.NARROW_BYTES;
  private static final int USUAL = 8192;

  private final Semaphore permits = new Semaphore(1);
  private final GrowingSocketBuffers first = new GrowingSocketBuffers(USUAL, USUAL, permits);
  private final GrowingSocketBuffers second = new GrowingSocketBuffers(USUAL, USUAL, permits);

  @Test
  void onlyABufferThatWasFilledWidens() {
    assertThat(capacityAfter(first, NARROW - 1, NARROW - 1)).isEqualTo(NARROW);
    assertThat(capacityAfter(first, NARROW, NARROW)).isEqualTo(GrowingSocketBuffers.WIDE_BYTES);
  }

  @Test
  void bytesThatTheSocketDidNotTakeAreKept() {
    assertThat(capacityAfter(first, NARROW, NARROW - 7)).isEqualTo(NARROW);
    assertThat(first.getWriteBuffer().position()).isEqualTo(7);
  }

  @Test
  void beyondTheLimitAConnectionGetsTheUsualSizeUntilAnotherCloses() {
    capacityAfter(first, NARROW, NARROW);
    assertThat(capacityAfter(second, NARROW, NARROW)).isEqualTo(USUAL);

    first.free();
    first.free();
    assertThat(capacityAfter(second, USUAL, USUAL)).isEqualTo(GrowingSocketBuffers.WIDE_BYTES);
    assertThat(permits.availablePermits()).isZero();
  }

  @Test
  void betweenRequestsOnlyAWideBufferKeepsItsSize() {
    capacityAfter(first, NARROW, NARROW);
    capacityAfter(second, NARROW, NARROW);

    first.narrow();
    second.narrow();

    assertThat(capacityAfter(first, 1, 1)).isEqualTo(GrowingSocketBuffers.WIDE_BYTES);
    assertThat(capacityAfter(second, 1, 1)).isEqualTo(NARROW);
  }

  @Test
  void aBufferWithUnsentBytesDoesNotNarrow() {
    first.free();
    capacityAfter(first, NARROW, NARROW);
    capacityAfter(first, 10, 3);

    first.narrow();

    assertThat(first.getWriteBuffer().position()).isEqualTo(7);
  }

  @Test
  void aWriteThatOutlivesItsConnectionTakesNoPermit() {
    first.free();

    assertThat(capacityAfter(first, NARROW, NARROW)).isEqualTo(USUAL);
    assertThat(permits.availablePermits()).isOne();
  }

  /** Takes Tomcat's steps for one write. */
  private static int capacityAfter(GrowingSocketBuffers buffers, int written, int sent) {
    buffers.configureWriteBufferForWrite();
    buffers.getWriteBuffer().put(ByteBuffer.allocate(written));
    buffers.configureWriteBufferForRead();
    buffers.getWriteBuffer().get(new byte[sent]);
    buffers.configureWriteBufferForWrite();
    return buffers.getWriteBuffer().capacity();
  }
}
