/** Decides who may reach the server. */
@NullMarked
package dev.sluice.security;

import org.jspecify.annotations.NullMarked;
