/** The routes that open, describe and delete producers. Their writes are in {@code records}. */
@NullMarked
package dev.sluice.api.http.v1.producers;

import org.jspecify.annotations.NullMarked;
