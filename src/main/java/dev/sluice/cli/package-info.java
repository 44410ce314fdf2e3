/** The jar's commands other than the server. They start no Spring context. */
@NullMarked
package dev.sluice.cli;

import org.jspecify.annotations.NullMarked;
