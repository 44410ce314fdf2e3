@NullMarked
package dev.sluice.embedded.read;

import org.jspecify.annotations.NullMarked;
