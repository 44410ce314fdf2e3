/**
 * The file system as an interface. The write path does all its I/O through {@link
 * dev.sluice.embedded.disk.Disk}, so that tests can inject faults and cut the power.
 */
@NullMarked
package dev.sluice.embedded.disk;

import org.jspecify.annotations.NullMarked;
