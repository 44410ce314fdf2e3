/** Strict reading of a request's path, query and JSON fields: a typo is refused by its name. */
@NullMarked
package dev.sluice.http.request;

import org.jspecify.annotations.NullMarked;
