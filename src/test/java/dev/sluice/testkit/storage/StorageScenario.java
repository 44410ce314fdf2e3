package dev.sluice.testkit.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The base of a test that has storage of its own. */
public abstract class StorageScenario {
  @TempDir public Path directory;
  public TestStorage data;

  @BeforeEach
  public void open() {
    data = new TestStorage(directory);
  }

  @AfterEach
  void close() {
    data.close();
  }

  /** Checks that a topic holds exactly what {@link TestStorage#fill} wrote at these offsets. */
  public void assertFilled(String topic, long from, long to) {
    assertThat(data.readAll(topic).stream().map(record -> record.offset() + record.value()))
        .containsExactlyElementsOf(
            LongStream.range(from, to).mapToObj(i -> i + TestStorage.valueOf(i)).toList());
  }

  public static SluiceException refusal(ErrorCode code, ThrowingCallable call) {
    SluiceException refusal = catchThrowableOfType(SluiceException.class, call);
    assertThat(refusal).extracting(SluiceException::code).isEqualTo(code);
    return refusal;
  }
}
