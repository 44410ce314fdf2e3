/** Strict reading of a request's path, query and JSON fields: a typo is refused by its name. */
@NullMarked
package dev.sluice.api.http.request;

import org.jspecify.annotations.NullMarked;
