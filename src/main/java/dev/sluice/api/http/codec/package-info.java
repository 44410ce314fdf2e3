@NullMarked
package dev.sluice.api.http.codec;

import org.jspecify.annotations.NullMarked;
