/** JSON straight over bytes, for the routes that carry records: no tree and no object per value. */
@NullMarked
package dev.sluice.api.http.json;

import org.jspecify.annotations.NullMarked;
