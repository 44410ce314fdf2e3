/** The routes that carry records: produce, transact, read, stream and poll, and their parsers. */
@NullMarked
package dev.sluice.api.http.v1.records;

import org.jspecify.annotations.NullMarked;
