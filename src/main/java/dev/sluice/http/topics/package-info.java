/** The routes that create, describe, change and delete topics, and describe the cluster. */
@NullMarked
package dev.sluice.http.topics;

import org.jspecify.annotations.NullMarked;
