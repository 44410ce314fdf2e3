/** JSON on byte arrays, read and written without an object for each value. */
@NullMarked
package dev.sluice.api.http.json;

import org.jspecify.annotations.NullMarked;
