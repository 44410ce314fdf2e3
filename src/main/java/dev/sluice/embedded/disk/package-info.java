/** The file seam. Storage does all its I/O through it, so that tests can supply a faulty disk. */
@NullMarked
package dev.sluice.embedded.disk;

import org.jspecify.annotations.NullMarked;
