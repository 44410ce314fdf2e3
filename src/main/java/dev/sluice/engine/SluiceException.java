package dev.sluice.engine;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** A refusal from the catalogue. It is an answer, not a bug, so it has no stack trace. */
public final class SluiceException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ErrorCode code;
  private final transient Map<String, Object> facts;
  private final transient @Nullable OwnerReplica owner;

  SluiceException(
      ErrorCode code, String detail, Map<String, Object> facts, @Nullable OwnerReplica owner) {
    super(detail, null, false, false);
    this.code = code;
    this.facts = facts;
    this.owner = owner;
  }

  public ErrorCode code() {
    return code;
  }

  public String detail() {
    return requireNonNull(getMessage());
  }

  /** Further members of the problem document, such as {@code field} or {@code highWatermark}. */
  public Map<String, Object> facts() {
    return facts;
  }

  /** The replica that can serve the request, if that is why this one refuses it. */
  public @Nullable OwnerReplica owner() {
    return owner;
  }

  /** A copy with one more fact, whose value is a string, a number or a list of records. */
  public SluiceException with(String name, Object value) {
    var more = new LinkedHashMap<>(facts);
    more.put(name, value);
    return new SluiceException(code, detail(), Collections.unmodifiableMap(more), owner);
  }

  /** A copy that names the field at fault, such as {@code records[3].partition}. */
  public SluiceException at(String field) {
    return with("field", field);
  }

  /** A copy that says the write may have happened. Without it, a failed write wrote nothing. */
  public SluiceException outcomeUnknown() {
    return with("outcome", "unknown");
  }

  /** A copy that says this attempt changed nothing. */
  public SluiceException notWritten() {
    return with("outcome", "not-written");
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
