/** UTF-8 text in byte arrays, for request bodies and JSON alike. */
@NullMarked
package dev.sluice.api.http.text;

import org.jspecify.annotations.NullMarked;
