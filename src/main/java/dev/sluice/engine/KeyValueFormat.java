package dev.sluice.engine;

/** How a key's, value's or header's bytes appear in JSON. */
public enum KeyValueFormat {
  JSON,
  TEXT,
  BASE64
}
