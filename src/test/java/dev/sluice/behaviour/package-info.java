/**
 * The API's promises, tested over real HTTP. A test knows only a server's URL, so that it holds for
 * any engine, and the build runs it on both. Extend {@link dev.sluice.testkit.SharedServerTestBase}
 * to write one.
 */
@NullMarked
package dev.sluice.behaviour;

import org.jspecify.annotations.NullMarked;
