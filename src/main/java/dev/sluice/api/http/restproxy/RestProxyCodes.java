package dev.sluice.api.http.restproxy;

import dev.sluice.api.http.errors.ErrorStatuses;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;

/** The protocol's error codes. The first three digits of each are its HTTP status. */
final class RestProxyCodes {
  static final int NOT_READY = 503;
  static final int UNPROCESSABLE = 422;
  static final int FORMAT_MISMATCH = 40601;
  static final int BAD_OPTION = 42204;
  static final int PERMANENT_FAILURE = 50002;
  static final int RETRIABLE_FAILURE = 50003;

  private static final int NO_INSTANCE = 40403;
  private static final int NAME_TAKEN = 40902;
  private static final int ILLEGAL_STATE = 40903;

  private RestProxyCodes() {}

  /** A refusal whose code here is not the one that its kind usually has. */
  static SluiceException as(int code, SluiceException refusal) {
    return refusal.withApiCode(code);
  }

  /** Gives a code to the refusal of a field in well-formed JSON, and leaves any other alone. */
  static SluiceException ifOfField(int code, SluiceException refusal) {
    boolean ofField = refusal.code() == ErrorCode.INVALID_REQUEST && refusal.field() != null;
    return ofField ? as(code, refusal) : refusal;
  }

  static int of(SluiceException refusal) {
    Integer chosen = refusal.apiCode();
    if (chosen != null) {
      return chosen;
    }
    return switch (refusal.code()) {
      case UNAUTHENTICATED -> 40101;
      case FORBIDDEN -> 40301;
      case TOPIC_NOT_FOUND -> 40401;
      case PARTITION_NOT_FOUND -> 40402;
      case CONSUMER_NOT_FOUND, CONSUMER_EVICTED, GROUP_NOT_FOUND -> NO_INSTANCE;
      case SUBSCRIPTION_CONFLICT -> "name".equals(refusal.field()) ? NAME_TAKEN : ILLEGAL_STATE;
      case NOT_SUBSCRIBED, PARTITION_NOT_ASSIGNED, NO_COMMITTED_OFFSET -> ILLEGAL_STATE;
      case CORRUPT_DATA, INTERNAL -> PERMANENT_FAILURE;
      case NOT_ENOUGH_REPLICAS, REBALANCE_IN_PROGRESS, ENGINE_UNAVAILABLE, DISK_FULL ->
          RETRIABLE_FAILURE;
      default -> ErrorStatuses.of(refusal.code());
    };
  }

  static int statusOf(int code) {
    return code < 1000 ? code : code / 100;
  }

  /** The detail, with the field at fault, and without advice that only a native client can take. */
  static String messageOf(SluiceException refusal) {
    if (of(refusal) == NO_INSTANCE) {
      return "Consumer instance not found: it was never created, was deleted or has expired. Create it with POST /consumers/{group}.";
    }
    String detail = refusal.detail();
    String field = refusal.field();
    return field != null && !detail.contains(field) ? field + ": " + detail : detail;
  }
}
