/** The OpenAPI document and Swagger UI: what springdoc cannot tell from the controllers alone. */
@NullMarked
package dev.sluice.api.http.openapi;

import org.jspecify.annotations.NullMarked;
