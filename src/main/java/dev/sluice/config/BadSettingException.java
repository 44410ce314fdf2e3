package dev.sluice.config;

/** A setting that stops start-up. The message names it and the remedy, and is all that is shown. */
public final class BadSettingException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public BadSettingException(String message) {
    super(message);
  }

  BadSettingException(String message, Throwable cause) {
    super(message, cause);
  }
}
