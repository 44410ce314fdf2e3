package dev.sluice.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** For tests that call an engine or a part of it directly, and not through HTTP. */
public final class RefusalAssertions {
  private RefusalAssertions() {}

  /** Checks that a call is refused with this code, and returns the refusal. */
  public static SluiceException refusal(ErrorCode code, ThrowingCallable call) {
    SluiceException refusal = catchThrowableOfType(SluiceException.class, call);
    assertThat(refusal).extracting(SluiceException::code).isEqualTo(code);
    return refusal;
  }
}
