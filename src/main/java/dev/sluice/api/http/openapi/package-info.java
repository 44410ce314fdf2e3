/**
 * The OpenAPI document and Swagger UI. The document is {@code docs/openapi.json}, which a test
 * derives from the controllers, so that no start of the server pays for that.
 */
@NullMarked
package dev.sluice.api.http.openapi;

import org.jspecify.annotations.NullMarked;
