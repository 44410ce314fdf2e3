/** Turns every failure into an HTTP status and a problem document. */
@NullMarked
package dev.sluice.api.http.errors;

import org.jspecify.annotations.NullMarked;
