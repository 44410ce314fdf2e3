/** Request bodies: media types, encodings, the size limit, and the memory that they share. */
@NullMarked
package dev.sluice.api.http.body;

import org.jspecify.annotations.NullMarked;
