/**
 * The API's promises, tested over real HTTP. A test knows only a server's URL, so that it holds for
 * any engine. Extend {@link dev.sluice.behaviour.Behaviour} to write one.
 */
@NullMarked
package dev.sluice.behaviour;

import org.jspecify.annotations.NullMarked;
