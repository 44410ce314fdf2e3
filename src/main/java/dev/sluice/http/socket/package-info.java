/** How Tomcat's connections buffer what is sent. */
@NullMarked
package dev.sluice.http.socket;

import org.jspecify.annotations.NullMarked;
