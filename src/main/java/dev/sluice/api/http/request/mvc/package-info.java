/** Makes Spring MVC route quickly and read strictly: what a handler would ignore is refused. */
@NullMarked
package dev.sluice.api.http.request.mvc;

import org.jspecify.annotations.NullMarked;
