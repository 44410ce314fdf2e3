@NullMarked
package dev.sluice.engine.concurrent;

import org.jspecify.annotations.NullMarked;
