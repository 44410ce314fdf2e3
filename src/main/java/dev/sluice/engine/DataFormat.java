package dev.sluice.engine;

/** How a key's, value's or header's bytes appear in JSON. */
public enum DataFormat {
  JSON,
  TEXT,
  BASE64
}
