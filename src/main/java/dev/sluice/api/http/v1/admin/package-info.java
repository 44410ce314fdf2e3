/** The route that backs the server up. */
@NullMarked
package dev.sluice.api.http.v1.admin;

import org.jspecify.annotations.NullMarked;
