@NullMarked
package dev.sluice.embedded.directory;

import org.jspecify.annotations.NullMarked;
