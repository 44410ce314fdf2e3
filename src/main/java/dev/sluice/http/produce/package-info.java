/** The produce routes: from a request's bytes to validated, partitioned records. */
@NullMarked
package dev.sluice.http.produce;

import org.jspecify.annotations.NullMarked;
