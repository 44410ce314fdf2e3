/**
 * The benchmark that {@code .ci/bench} runs: the built jar and a real Kafka broker, one after the
 * other on loopback. It fails on a wrong answer or a lost record, and never on a timing.
 *
 * <p>To add a workload, write a {@link dev.sluice.bench.BenchScenario} and list it in {@link
 * dev.sluice.bench.BenchmarkMain}.
 */
@NullMarked
package dev.sluice.bench;

import org.jspecify.annotations.NullMarked;
