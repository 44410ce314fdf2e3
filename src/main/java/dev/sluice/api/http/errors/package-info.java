/** Turns every failure, from Tomcat's request parser to the engine, into a problem document. */
@NullMarked
package dev.sluice.api.http.errors;

import org.jspecify.annotations.NullMarked;
