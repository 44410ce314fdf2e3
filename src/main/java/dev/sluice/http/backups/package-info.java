/** The route that backs the server up. */
@NullMarked
package dev.sluice.http.backups;

import org.jspecify.annotations.NullMarked;
