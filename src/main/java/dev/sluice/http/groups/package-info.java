/** The routes that list, describe, reset and delete consumer groups. */
@NullMarked
package dev.sluice.http.groups;

import org.jspecify.annotations.NullMarked;
