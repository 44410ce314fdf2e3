/** The routes that list, describe, reset and delete consumer groups. */
@NullMarked
package dev.sluice.api.http.v1.groups;

import org.jspecify.annotations.NullMarked;
