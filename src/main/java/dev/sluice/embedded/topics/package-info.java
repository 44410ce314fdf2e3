@NullMarked
package dev.sluice.embedded.topics;

import org.jspecify.annotations.NullMarked;
