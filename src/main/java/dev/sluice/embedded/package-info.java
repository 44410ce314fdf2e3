/**
 * The embedded engine: the engine contract on one data directory. This package wires the parts
 * together and owns their threads. From the bottom up, each depending only on those before it:
 *
 * <ul>
 *   <li>{@code disk}, {@code journal}, {@code log} and {@code metadata}: the files
 *   <li>{@code platform} and {@code directory}: the settings, and the locked directory
 *   <li>{@code topics}: the topics that exist, and changes to them
 *   <li>{@code write}: recovery, group commit and checkpoints
 *   <li>{@code read}, {@code producers}, {@code groups} and {@code cleaner}: built on those
 *   <li>{@code tools}: backup, verify and repair
 * </ul>
 */
@NullMarked
package dev.sluice.embedded;

import org.jspecify.annotations.NullMarked;
