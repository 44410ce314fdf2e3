@NullMarked
package dev.sluice.embedded.tools;

import org.jspecify.annotations.NullMarked;
