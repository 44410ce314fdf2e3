/** The program's entry point: it reads the settings, opens an engine and serves it over HTTP. */
@NullMarked
package dev.sluice;

import org.jspecify.annotations.NullMarked;
