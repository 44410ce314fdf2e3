package dev.sluice.history;

/** How an engine shows a transaction's records to readers. */
public enum TransactionVisibility {
  /** A reader who has seen one of them can read them all. */
  TOGETHER,
  /** All become readable, but each partition in its own time, as Kafka's markers arrive. */
  PARTITION_BY_PARTITION
}
