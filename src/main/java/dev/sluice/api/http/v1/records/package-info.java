/** The produce routes: from a request's bytes to validated, partitioned records. */
@NullMarked
package dev.sluice.api.http.v1.records;

import org.jspecify.annotations.NullMarked;
