@NullMarked
package dev.sluice.embedded.cleaner;

import org.jspecify.annotations.NullMarked;
