/** The routes that create, describe, change and delete topics. */
@NullMarked
package dev.sluice.api.http.v1.topics;

import org.jspecify.annotations.NullMarked;
