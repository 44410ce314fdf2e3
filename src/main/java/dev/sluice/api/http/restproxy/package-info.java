/**
 * Kafka REST v2, as the clients of Confluent's REST Proxy and Strimzi's bridge speak it. It only
 * translates: records go through the native codec, and an instance is a consumer of the engine.
 */
@NullMarked
package dev.sluice.api.http.restproxy;

import org.jspecify.annotations.NullMarked;
