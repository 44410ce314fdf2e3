/**
 * Copies an embedded data directory into a Kafka cluster.
 *
 * <p>Records are written in transactions under one transactional id, so a run first fences any
 * earlier one. Each partition in the cluster then holds exactly a prefix of its source. Reading the
 * two side by side finds where to resume, verifies the copy, and maps each old offset to its new
 * one.
 */
@NullMarked
package dev.sluice.cli.migrate;

import org.jspecify.annotations.NullMarked;
