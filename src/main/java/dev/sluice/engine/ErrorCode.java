package dev.sluice.engine;

import java.util.Locale;
import java.util.Map;

/** The error catalogue. The wire names and statuses are public and never change. */
public enum ErrorCode {
  INVALID_REQUEST(400),
  UNAUTHENTICATED(401),
  FORBIDDEN(403),
  TOPIC_NOT_FOUND(404),
  PARTITION_NOT_FOUND(404),
  GROUP_NOT_FOUND(404),
  CONSUMER_NOT_FOUND(404),
  PRODUCER_NOT_FOUND(404),
  ROUTE_NOT_FOUND(404),
  METHOD_NOT_ALLOWED(405),
  NOT_ACCEPTABLE(406),
  TOPIC_EXISTS(409),
  GROUP_ACTIVE(409),
  NOT_SUBSCRIBED(409),
  SUBSCRIPTION_CONFLICT(409),
  PARTITION_NOT_ASSIGNED(409),
  CURSOR_REQUIRED(409),
  STALE_CURSOR(409),
  POLL_SUPERSEDED(409),
  NO_COMMITTED_OFFSET(409),
  PRODUCER_FENCED(409),
  OUT_OF_ORDER_SEQUENCE(409),
  DUPLICATE_SEQUENCE(409),
  SEQUENCE_REUSED(409),
  BACKUP_EXISTS(409),
  BACKUPS_DISABLED(409),
  CONSUMER_EVICTED(410),
  REQUEST_TOO_LARGE(413),
  RECORD_TOO_LARGE(413),
  UNSUPPORTED_MEDIA_TYPE(415),
  OFFSET_OUT_OF_RANGE(422),
  LIMIT_EXCEEDED(422),
  QUOTA_EXCEEDED(429),
  CORRUPT_DATA(500),
  INTERNAL(500),
  OVERLOADED(503),
  NOT_ENOUGH_REPLICAS(503),
  REBALANCE_IN_PROGRESS(503),
  ENGINE_UNAVAILABLE(503),
  DISK_FULL(507);

  private final int status;

  ErrorCode(int status) {
    this.status = status;
  }

  /** The name on the wire, such as {@code topic-not-found}. */
  public String code() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public int status() {
    return status;
  }

  /** Whether the same request may succeed later. */
  public boolean retriable() {
    return status == 429 || status == 503 || status == 507;
  }

  /** A refusal whose detail names the cause and the remedy. */
  public SluiceException because(String detail) {
    return new SluiceException(this, detail, Map.of(), null);
  }
}
