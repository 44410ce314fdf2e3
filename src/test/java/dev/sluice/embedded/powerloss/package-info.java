/**
 * Runs the real storage on a machine that crashes, and checks what survives against a model. One
 * seed decides everything in a {@link dev.sluice.powerloss.Trial}, so it replays a failure exactly.
 * {@code .ci/power-loss} runs it at length.
 *
 * <p>To cover a new kind of request, give {@link dev.sluice.powerloss.Workload} an action that
 * sends it, and {@link dev.sluice.powerloss.Model} a part that says what may be found afterwards.
 * Sequences and transactions have trials of their own, in {@link dev.sluice.powerloss.Pipeline}.
 */
@NullMarked
package dev.sluice.embedded.powerloss;

import org.jspecify.annotations.NullMarked;
