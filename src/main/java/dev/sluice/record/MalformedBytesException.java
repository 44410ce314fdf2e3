package dev.sluice.record;

/** Stored bytes break their format. Whoever knows the file and the offset reports it. */
public final class MalformedBytesException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public MalformedBytesException(String fault) {
    super(fault);
  }

  MalformedBytesException(String fault, Throwable cause) {
    super(fault, cause);
  }
}
