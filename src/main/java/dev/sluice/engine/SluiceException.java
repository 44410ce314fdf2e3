package dev.sluice.engine;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * A refusal from the catalogue. It is an expected response, not a bug, so it has no stack trace. It
 * is immutable: the methods that add to it return a copy.
 */
public final class SluiceException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What is known of a write that failed. */
  public enum WriteOutcome {
    NOT_WRITTEN,
    UNKNOWN
  }

  private final ErrorCode code;
  private final @Nullable String field;
  private final @Nullable WriteOutcome outcome;
  private final transient @Nullable RefusalFacts facts;
  private final @Nullable Integer apiCode;

  SluiceException(
      ErrorCode code,
      String detail,
      @Nullable String field,
      @Nullable WriteOutcome outcome,
      @Nullable RefusalFacts facts,
      @Nullable Integer apiCode) {
    super(detail, null, false, false);
    this.code = code;
    this.field = field;
    this.outcome = outcome;
    this.facts = facts;
    this.apiCode = apiCode;
  }

  public ErrorCode code() {
    return code;
  }

  /** The cause and the remedy, for people. */
  public String detail() {
    return requireNonNull(getMessage());
  }

  /** The field at fault, such as {@code records[3].partition}. */
  public @Nullable String field() {
    return field;
  }

  /** Null unless it was stated. A failed write that states none wrote nothing. */
  public @Nullable WriteOutcome outcome() {
    return outcome;
  }

  public @Nullable RefusalFacts facts() {
    return facts;
  }

  /** The replica that can serve the request, if that is why this one refuses it. */
  public @Nullable OwnerReplica owner() {
    return facts instanceof RefusalFacts.OwnedElsewhere elsewhere ? elsewhere.owner() : null;
  }

  /** The number that an API chose in place of its usual one for the code. No engine sets it. */
  public @Nullable Integer apiCode() {
    return apiCode;
  }

  public SluiceException with(RefusalFacts facts) {
    return new SluiceException(code, detail(), field, outcome, facts, apiCode);
  }

  public SluiceException withApiCode(int apiCode) {
    return new SluiceException(code, detail(), field, outcome, facts, apiCode);
  }

  /** Names the field at fault. */
  public SluiceException at(String field) {
    return new SluiceException(code, detail(), field, outcome, facts, apiCode);
  }

  /**
   * Puts the enclosing object before the field at fault. A parser builds the path this way, from
   * the inside out, so that a good request builds none.
   */
  public SluiceException within(String object) {
    return at(field == null ? object : object + "." + field);
  }

  /** Puts the enclosing entry of a list before the field at fault. */
  public SluiceException within(String list, int index) {
    return within(list + "[" + index + "]");
  }

  /** States that the write may have happened. */
  public SluiceException outcomeUnknown() {
    return new SluiceException(code, detail(), field, WriteOutcome.UNKNOWN, facts, apiCode);
  }

  /** States that this attempt changed nothing. */
  public SluiceException notWritten() {
    return new SluiceException(code, detail(), field, WriteOutcome.NOT_WRITTEN, facts, apiCode);
  }

  /** Waits for a future, and throws its refusal. A request thread may ask only one that is done. */
  public static <T> T await(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof SluiceException refusal ? refusal : e;
    }
  }
}
