@NullMarked
package dev.sluice.embedded.platform;

import org.jspecify.annotations.NullMarked;
