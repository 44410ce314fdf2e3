/**
 * Copies an embedded data directory into a Kafka cluster.
 *
 * <p>Records go in transactions under one id, so a run first fences the one before it, and then a
 * partition holds exactly a prefix of its source. Reading the two side by side finds where to
 * resume, proves the copy, and tells each old offset's new value.
 */
@NullMarked
package dev.sluice.cli.migrate;

import org.jspecify.annotations.NullMarked;
