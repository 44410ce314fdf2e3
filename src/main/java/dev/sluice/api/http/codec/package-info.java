/** Records as JSON, in both directions: what the native API, streams and Kafka REST v2 share. */
@NullMarked
package dev.sluice.api.http.codec;

import org.jspecify.annotations.NullMarked;
