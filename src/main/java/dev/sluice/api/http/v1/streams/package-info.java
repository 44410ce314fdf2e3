@NullMarked
package dev.sluice.api.http.v1.streams;

import org.jspecify.annotations.NullMarked;
