/** The data directory: its layout, its lock, its identity file and its format version. */
@NullMarked
package dev.sluice.embedded.directory;

import org.jspecify.annotations.NullMarked;
