/**
 * The routes about the server itself: its cluster, its backups, and who it takes the caller for.
 */
@NullMarked
package dev.sluice.api.http.v1.admin;

import org.jspecify.annotations.NullMarked;
