/** The routes that create, describe, change and delete topics, and describe the cluster. */
@NullMarked
package dev.sluice.api.http.v1.topics;

import org.jspecify.annotations.NullMarked;
